"""The passages that a chat model is shown for one answer, and so the only ones that it may cite."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sourcebook.answers.extractive.quotations import quoting_hit
from sourcebook.answers.gate import Evidence
from sourcebook.answers.prompt_injection import without_instructions
from sourcebook.answers.tables.stored_table import CitedTables
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.rows import Passage
from sourcebook.records import Gap, Hit


def planted_gap(citation: str) -> Gap:
    """Return the gap for a passage from which instructions to a model were removed."""
    return Gap("planted_instruction", citation, "Text in it that gives orders to a model was left out.")


class PromptPassages:
    """The passages in a prompt. A passage's number is its position in `hits` and `evidence`, from 1."""

    def __init__(self, corpus: Corpus, gaps: list[Gap]) -> None:
        self.hits: list[Hit] = []
        self.evidence: list[Evidence] = []
        self._places: dict[str, tuple[int, Passage | None]] = {}
        self._corpus, self._gaps = corpus, gaps

    def add(self, hit: Hit, passage: Passage | None = None, alias: str | None = None) -> None:
        """Add a hit, which a draft may also cite as `alias`.

        `passage` is None if it is not from the store.
        """
        if hit.citation not in self._places:
            text = without_instructions(hit.text)
            if text != hit.text:
                self._gaps.append(planted_gap(hit.citation))
            self._places[hit.citation] = len(self.hits), passage
            self.hits.append(hit)
            evidence = Evidence.from_hit(hit, CitedTables.of(self._corpus, hit) if hit.revision else None)
            names = (*evidence.names, alias) if alias else evidence.names
            self.evidence.append(replace(evidence, text=text, names=names))

    def prompt(self, hits: Iterable[Hit] | None = None, **more: Any) -> str:
        """Return the passages as JSON, so that none can close its own quotation and speak as the user."""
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
        """Return the hit of a citation, with its `quote` set and its location narrowed to that."""
        at, passage = self._places[citation]
        hit = self.hits[at]
        start = hit.text.find(quote) if quote else -1
        if not quote or start < 0 or passage is None:
            return replace(hit, quote=quote or hit.text)
        return quoting_hit(hit, passage, start, start + len(quote))
