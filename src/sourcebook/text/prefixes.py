"""The prefixes that some families of embedding models were trained with."""

import re
from typing import NamedTuple


class Prefixes(NamedTuple):
    query: str = ""
    passage: str = ""


FAMILIES = (
    (r"\be5-(small|base|large)", Prefixes("query: ", "passage: ")),
    (
        r"\bbge-(small|base|large)-en|\bmxbai-embed-large|\bsnowflake-arctic-embed(?!2|.*-v2)",
        Prefixes("Represent this sentence for searching relevant passages: "),
    ),
    (r"\bsnowflake-arctic-embed", Prefixes("query: ")),
    (r"\bnomic-embed-text", Prefixes("search_query: ", "search_document: ")),
)


def prefixes_for(name: str, query: str | None = None, passage: str | None = None) -> Prefixes:
    """Return the prefixes of the family that `name` belongs to, except where others are given."""
    plain = name.lower().replace("_", "-")
    usual = next((prefixes for pattern, prefixes in FAMILIES if re.search(pattern, plain)), Prefixes())
    return Prefixes(usual.query if query is None else query, usual.passage if passage is None else passage)
