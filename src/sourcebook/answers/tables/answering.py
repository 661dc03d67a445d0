"""Answers a question by computing over a table, and keeps sample rows from passing for such an answer."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from sourcebook.answers.tables import routing
from sourcebook.answers.tables.catalog import TableCatalog
from sourcebook.answers.tables.presentation import UsedRows, not_computed, present, present_row
from sourcebook.answers.tables.questions.computing import EQUALLY_LIKELY, Computation, compute
from sourcebook.answers.tables.questions.judge import Judge
from sourcebook.answers.tables.questions.mentions import NoSingleValueError, OtherSubjectError, UnclearError
from sourcebook.answers.tables.questions.queries import same_value
from sourcebook.answers.tables.stated_rows import stated_row
from sourcebook.errors import ModelError
from sourcebook.records import Answer, AnswerPart, Gap
from sourcebook.search.engine import Engine, model_gap
from sourcebook.search.request import Request, Within

if TYPE_CHECKING:
    from sourcebook.answers.tables.model_queries import Reply

PASSAGES_SEARCHED = 20
TABLES_SHOWN_TO_A_MODEL = 4
ABOUT_THE_TABLE = 0.5
"""A question is about a table that has at least this share of its words."""
CLOSEST = 3


class TableQuestion:
    """One part of a question, put to the tables. `gaps` is told of a model that fails."""

    def __init__(self, engine: Engine, typed: str, standalone: str, within: Within, gaps: list[Gap]) -> None:
        self._engine, self._typed, self._within, self._gaps = engine, typed, within, gaps
        # A keyword search is enough to find tables, and it loads no model.
        self._ranking = engine.rank(
            Request(standalone, PASSAGES_SEARCHED, mode="lexical", within=within, phrases=False)
        )
        self._text = self._ranking.text
        self._asks_to_compute = routing.asks_about_many_rows(self._text)
        self._reasons: dict[str, str] = {}
        """By table, why the question could not be computed over it."""
        self._about_other_things: set[str] = set()
        self._is_ambiguous = False
        self._is_understood = False
        """Whether the planner accounted for every word. Then a model's query could only hide a doubt."""

    @property
    def is_about_a_table(self) -> bool:
        """Whether it asks for a computation, and a table has many of its words."""
        return self._asks_to_compute and any(share >= ABOUT_THE_TABLE for share in self._candidates.values())

    def by_model(self, reply: "Reply", revisions: int) -> Answer | None:
        """After `by_planner` has given no answer, return that of a query which the chat model writes."""
        if not self.is_about_a_table or self._is_understood:
            return None
        from sourcebook.answers.tables.model_queries import answer_by_model

        names = list(self._candidates)[:TABLES_SHOWN_TO_A_MODEL]
        answer = answer_by_model(reply, revisions, self._catalog.whole(), names, self._text, self._gaps)
        return answer and self._completed(answer)

    def by_planner(self, *, lookups: bool) -> Answer | None:
        """Return the answer from the one table that accounts best for the question, or None."""
        found = self._computations()
        if not found:
            return None
        self._is_understood = True
        name = min(found, key=lambda name: found[name].cost)
        best = found[name]
        for other, rival in found.items():
            if rival.cost <= best.cost + EQUALLY_LIKELY and not same_value(
                rival.result.value, best.result.value
            ):
                self._reasons = {
                    name: f"The tables `{name}` and `{other}` give different answers. Name the file or sheet."
                }
                self._is_ambiguous = not best.is_lookup
                return None
        if best.is_lookup and not lookups:
            return None
        table, corpus = self._catalog.tables[name], self._engine.corpus
        stated = stated_row(best, table.data, name)
        quoted = stated and present_row(corpus, table, stated)
        return self._completed(
            quoted or present(corpus, best.result, [UsedRows(table, best.result.used_rows)], self._text)
        )

    def settle(self, computed: Answer | None, from_passages: Callable[[], Answer]) -> Answer:
        """Choose between a computed answer and the one from the passages, which is made only if needed.

        A sentence that states the answer goes before a table that implies one: "the maximum for meals" is
        the rule in a policy, and not the largest claim in a list of expenses.
        """
        passages = (one.passage.chunk.text for one in self._ranking.found[: routing.PASSAGES_READ])
        needs_figure = computed is not None and isinstance(computed.value, int | float)
        if computed and not routing.prose_states_it(self._text, passages, needs_figure=needs_figure):
            return computed
        other = from_passages()
        if computed and all(map(routing.quotes_rows, other.citations)):
            return computed
        return self.checked(other)

    def checked(self, answer: Answer) -> Answer:
        """Replace sample rows, or a miss on a question about a table, by the table's description."""
        if not self._candidates:
            return answer
        name = next(iter(self._reasons if self._is_ambiguous else self._candidates))
        tables = self._catalog.tables
        if answer.status == "answered":
            first = answer.citations[0]
            if not any(one.passage.doc_id == first.doc_id for one in self._ranking.found):
                tables = TableCatalog.of_sheets_and(self._engine, self._within, {first.doc_id}).tables
            holders = [
                n for n, t in tables.items() if t.doc_id == first.doc_id and first.ordinal in t.ordinals
            ]
            line = (first.quote or "").strip().partition("\n")[0]
            name = next((n for n in holders if line in tables[n].written.rows.texts), "")
            rows = [
                hit for hit in answer.citations if hit.doc_id == first.doc_id and routing.quotes_rows(hit)
            ]
            is_backed = not self._asks_to_compute and len(rows) < len(answer.citations)
            is_doubted = self._is_ambiguous or name in self._about_other_things
            if (
                not name
                or is_backed
                or not (is_doubted or routing.are_sample_rows(self._text, rows, tables[name]))
            ):
                return answer
        elif not (self._is_ambiguous or (self.is_about_a_table and tables[name].is_sheet)):
            return answer
        closest = (answer.citations or answer.closest)[:CLOSEST]
        described = not_computed(name, tables[name], self._reasons.get(name, ""), closest)
        return self._completed(replace(described, gaps=answer.gaps))

    @cached_property
    def _catalog(self) -> TableCatalog:
        """The tables that can be candidates. A sheet is always one if the corpus has no other table."""
        found = {one.passage.doc_id for one in self._ranking.found}
        catalog = TableCatalog.of_sheets_and(self._engine, self._within, found)
        return catalog.whole() if [table.is_sheet for table in catalog.tables.values()] == [True] else catalog

    @cached_property
    def _candidates(self) -> dict[str, float]:
        """Most questions are about prose, and then the tables are not even listed."""
        found = self._ranking.found
        if not self._asks_to_compute and not any("|" in one.passage.chunk.text for one in found):
            return {}
        return routing.candidates(self._text, self._catalog.tables, found)

    def _computations(self) -> dict[str, Computation]:
        found, judge, limit = dict[str, Computation](), Judge(self._engine.models), math.inf
        for name in self._candidates:
            try:
                found[name] = compute(self._text, self._catalog.tables[name].data, name, judge, limit)
                limit = min(limit, found[name].cost + EQUALLY_LIKELY)
            except UnclearError as doubt:
                self._reasons[name] = str(doubt)
                self._is_understood |= isinstance(doubt, NoSingleValueError)
                if isinstance(doubt, OtherSubjectError):
                    self._about_other_things.add(name)
            except ModelError as error:
                self._gaps.append(model_gap("Words were not matched to a table's columns by meaning.", error))
        return found

    def _completed(self, answer: Answer) -> Answer:
        part = AnswerPart(self._typed, answer.status, float(answer.status == "answered"))
        gaps = [*answer.gaps, *self._ranking.gaps, *self._engine.changed_files()]
        return replace(answer, parts=[part], gaps=gaps, corrections=self._ranking.corrections)
