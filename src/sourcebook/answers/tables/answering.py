"""Answers a question by computing over a table, and keeps sample rows from passing for such an answer."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from sourcebook.answers.extractive.inquiry import Inquiry
from sourcebook.answers.tables import routing
from sourcebook.answers.tables.catalog import TableCatalog
from sourcebook.answers.tables.presentation import UsedRows, not_computed, present
from sourcebook.answers.tables.questions.computing import EQUALLY_LIKELY, Computation, compute
from sourcebook.answers.tables.questions.mentions import UnclearError
from sourcebook.answers.tables.questions.queries import same_value
from sourcebook.answers.tables.questions.tagging import computing_phrases
from sourcebook.answers.tables.similarity import similarity_of
from sourcebook.backends.models.chat import Chat
from sourcebook.errors import ModelError
from sourcebook.records import Answer, AnswerPart, Gap
from sourcebook.search.engine import Engine, model_gap
from sourcebook.search.request import Within

TABLES_SHOWN_TO_A_MODEL = 4
ABOUT_THE_TABLE = 0.5
"""A question is about a table that has at least this share of its words."""
CLOSEST = 3


class TableQuestion:
    """One part of a question, put to the tables. `gaps` is told of a model that fails."""

    def __init__(self, engine: Engine, inquiry: Inquiry, within: Within, gaps: list[Gap]) -> None:
        self._engine, self._inquiry, self._within, self._gaps = engine, inquiry, within, gaps
        self._text = inquiry.standalone
        self.asks_to_compute = bool(computing_phrases(self._text))
        self._reasons: dict[str, str] = {}
        """By table, why the question could not be computed over it."""

    def answer(self, otherwise: Callable[[], Answer], chat: Chat | None = None, revisions: int = 0) -> Answer:
        """Return the computed answer if there is one, and else that of `otherwise` if it may stand."""
        computed = self.computed(chat, revisions)
        passages = (one.passage.chunk.text for one in self._inquiry.found[: routing.PASSAGES_READ])
        needs_figure = computed is not None and isinstance(computed.value, int | float)
        if computed and not routing.prose_states_it(self._text, passages, needs_figure=needs_figure):
            return computed
        other = otherwise()
        if computed and not (other.citations and not all(map(routing.quotes_rows, other.citations))):
            return computed
        return self.checked(other)

    def computed(self, chat: Chat | None = None, revisions: int = 0, *, lookups: bool = True) -> Answer | None:
        """Return the answer from a chat model's query, or else from the planner's, or None."""
        if not self._candidates:
            return None
        answer = self._by_model(chat, revisions) if chat and self.asks_to_compute else None
        # With a chat model, a single row is better read out in a sentence.
        answer = answer or self._by_planner(lookups=lookups and not chat)
        return answer and self._completed(answer)

    def checked(self, answer: Answer) -> Answer:
        """Replace sample rows, or a miss on a question about a table, by the table's description."""
        if not self.asks_to_compute or not self._candidates:
            return answer
        name = next(iter(self._candidates))
        if answer.status == "answered":
            first, tables = answer.citations[0], self._catalog.tables
            holders = [n for n, t in tables.items() if t.doc_id == first.doc_id and first.ordinal in t.ordinals]
            line = (first.quote or "").strip().partition("\n")[0]
            name = next((n for n in holders if any(row.text == line for row in tables[n].written.rows)), "")
            rows = [hit for hit in answer.citations if hit.doc_id == first.doc_id and routing.quotes_rows(hit)]
            if not name or not routing.are_sample_rows(self._text, rows, tables[name]):
                return answer
        elif self._candidates[name] < ABOUT_THE_TABLE:
            return answer
        closest = (answer.citations or answer.closest)[:CLOSEST]
        described = not_computed(name, self._catalog.tables[name], self._reasons.get(name, ""), closest)
        return self._completed(replace(described, gaps=answer.gaps))

    @cached_property
    def _catalog(self) -> TableCatalog:
        return TableCatalog(self._engine, self._within)

    @cached_property
    def _candidates(self) -> dict[str, float]:
        """Most questions are about prose, and then the tables are not even listed."""
        found = self._inquiry.found
        if not self.asks_to_compute and not any("|" in one.passage.chunk.text for one in found):
            return {}
        return routing.candidates(self._text, self._catalog.tables, found)

    def _by_model(self, chat: Chat, revisions: int) -> Answer | None:
        from sourcebook.answers.tables.model_queries import answer_by_model

        tables = self._catalog.tables
        names = [name for name, share in self._candidates.items() if share >= ABOUT_THE_TABLE or (share and tables[name].is_sheet)]
        if not names:
            return None
        others = [name for name in self._candidates if name not in names and tables[name].is_sheet]
        shown = [*names, *others][:TABLES_SHOWN_TO_A_MODEL]
        return answer_by_model(chat, self._catalog, shown, self._text, revisions, self._gaps)

    def _by_planner(self, *, lookups: bool) -> Answer | None:
        tables, found = self._catalog.tables, dict[str, Computation]()
        similarity = similarity_of(self._engine.models)
        for name in self._candidates:
            try:
                found[name] = compute(self._text, tables[name].data, name, similarity)
            except UnclearError as doubt:
                self._reasons[name] = str(doubt)
            except ModelError as error:
                self._gaps.append(model_gap("Words were not matched to a table's columns by meaning.", error))
        if not found:
            return None
        name = min(found, key=lambda name: found[name].cost)
        best = found[name]
        for other, rival in found.items():
            if rival.cost <= best.cost + EQUALLY_LIKELY and not same_value(rival.result.value, best.result.value):
                reason = f"The tables `{name}` and `{other}` give different answers. Name the file or sheet."
                self._reasons = dict.fromkeys(self._candidates, reason)
                return None
        if best.is_lookup and not lookups:
            return None
        return present(self._engine.corpus, best.result, [UsedRows(tables[name], best.result.used_rows)])

    def _completed(self, answer: Answer) -> Answer:
        part = AnswerPart(self._inquiry.typed, answer.status, float(answer.status == "answered"))
        return replace(answer, parts=[part], gaps=[*answer.gaps, *self._engine.changed_files()])
