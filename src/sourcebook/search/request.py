"""A search's arguments, which are validated when they are created."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sourcebook.errors import InvalidArgumentError
from sourcebook.records import Fusion, Mode, Where
from sourcebook.text.filters import conditions_in
from sourcebook.text.limits import LIMITS, check_choice, check_count, check_text


@dataclass(frozen=True, slots=True)
class Within:
    """The part of a corpus to look at. Every condition that is given must hold."""

    filters: Mapping[str, Any] | None = None
    doc_id: str | None = None
    source_prefix: str | None = None
    where: Where | None = None

    def __post_init__(self) -> None:
        if self.doc_id is not None:
            check_text("doc_id", self.doc_id, LIMITS["doc_id_chars"])
        conditions_in(self.filters)


@dataclass(frozen=True, slots=True)
class Request:
    query: str
    top_k: int = 5
    offset: int = 0
    mode: Mode = "hybrid"
    rerank: bool = False
    within: Within = Within()
    min_score: float | None = None
    fusion: Fusion = "score"
    correct: bool = True
    phrases: bool = True
    """Whether quotation marks demand a phrase."""

    def __post_init__(self) -> None:
        check_text("The query", self.query, LIMITS["query_chars"])
        check_count("top_k", self.top_k, 1, LIMITS["top_k"])
        check_count("offset", self.offset, 0)
        check_choice("mode", self.mode, Mode)
        check_choice("fusion", self.fusion, Fusion)
        floor: object = self.min_score
        if not isinstance(floor, int | float | None) or (isinstance(floor, float) and math.isnan(floor)):
            raise InvalidArgumentError(f"min_score must be a number, not {floor!r}.")
