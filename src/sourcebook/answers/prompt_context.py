"""The passages that a chat model is shown for one answer, and so the only ones that it may cite."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sourcebook.answers.extractive.answer import quoting_hit
from sourcebook.answers.gate import Evidence
from sourcebook.answers.prompt_injection import without_instructions
from sourcebook.backends.store.rows import Passage
from sourcebook.records import Gap, Hit


def planted_gap(citation: str) -> Gap:
    return Gap("planted_instruction", citation, "Text in it that gives orders to a model was left out.")


class Shown:
    """A passage's number is its place in `hits` and `evidence`, from 1."""

    def __init__(self, gaps: list[Gap]) -> None:
        self.hits: list[Hit] = []
        self.evidence: list[Evidence] = []
        self._places: dict[str, tuple[int, Passage | None]] = {}
        self._gaps = gaps

    def add(self, hit: Hit, passage: Passage | None = None, alias: str | None = None) -> None:
        """`passage` is None for what is not in the store. A draft may also cite it as `alias`."""
        if hit.citation not in self._places:
            text = without_instructions(hit.text)
            if text != hit.text:
                self._gaps.append(planted_gap(hit.citation))
            self._places[hit.citation] = len(self.hits), passage
            self.hits.append(hit)
            evidence = Evidence.from_hit(hit)
            names = (*evidence.names, alias) if alias else evidence.names
            self.evidence.append(replace(evidence, text=text, names=names))

    def prompt(self, hits: Iterable[Hit] | None = None, **more: Any) -> str:
        """JSON, so that no passage can close its own quotation and speak as the user."""
        passages = [
            {
                "number": (at := self._places[hit.citation][0]) + 1,
                "citation": hit.citation,
                "title": hit.title,
                "headings": hit.headings,
                "text": self.evidence[at].text.strip(),
            }
            for hit in (self.hits if hits is None else hits)
        ]
        return json.dumps({"passages": passages, **more}, ensure_ascii=False, indent=1)

    def quoting(self, citation: str, quote: str | None) -> Hit:
        at, passage = self._places[citation]
        hit = self.hits[at]
        start = hit.text.find(quote) if quote else -1
        if not quote or start < 0 or passage is None:
            return replace(hit, quote=quote or hit.text)
        return quoting_hit(hit, passage, start, start + len(quote))
