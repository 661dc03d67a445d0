"""Has a chat model put a quoted answer in its own words, or find one that the judge did not."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import accumulate, islice

from sourcebook.answers.checked_draft import REJECTED, Answers, CheckedDraft
from sourcebook.answers.extractive.answer import (
    CLOSEST_EXCERPTS,
    DISPUTED,
    FRAME_CHARS,
    PARTLY_ANSWERED,
    UNCERTAIN,
    quoted_answer,
)
from sourcebook.answers.extractive.inquiry import Inquiry
from sourcebook.answers.extractive.quotations import CONTINUED, cited
from sourcebook.answers.prompt_context import INSTRUCTIONS, PromptPassages
from sourcebook.answers.relevance.judge import is_firm
from sourcebook.answers.second_opinion import (
    FURTHER_CHARS,
    agrees_with_judge,
    best_hits,
    can_say_no,
    confidence_in,
    declines,
    is_answer,
)
from sourcebook.answers.tables.routing import quotes_rows
from sourcebook.backends.models.chat import Chat, Turn
from sourcebook.backends.models.registry import Models
from sourcebook.errors import ChatError, ModelError
from sourcebook.records import Answer, Gap, Hit
from sourcebook.search.engine import Engine, model_gap
from sourcebook.text.units import units


class Writer:
    """Has a model answer one question, in at most `room` characters. Failing that, the quoted answer stands.

    `inquiry` is None for a summary or comparison, to which all that its passages support belongs.
    """

    def __init__(
        self, engine: Engine, chat: Chat, question: str, inquiry: Inquiry | None, room: int, gaps: list[Gap]
    ) -> None:
        self._engine, self._chat, self._question, self._inquiry = engine, chat, question, inquiry
        self._room, self._gaps = room, gaps

    def answer(self, quoted: Answer, revisions: int, show: Callable[[str], None]) -> Answer:
        """`show` is given the text so far, whenever a statement has passed and will stay.

        Raises `ChatError` if the model fails before any has.
        """
        # In doubt, the best excerpt may be the wrong part of the right passage.
        hits = (
            quoted.citations or [replace(hit, quote=None) for hit in quoted.closest[:1]] + quoted.closest[1:]
        )
        # A model would smooth over a disagreement or a missing side, and ruled-out passages give it nothing.
        if quoted.status == "not_covered" or quoted.text.startswith((DISPUTED, PARTLY_ANSWERED)) or not hits:
            return quoted
        if not gate_is_ready(self._engine.models, self._gaps):
            return quoted
        shown, inquiry = self._passages(hits), self._inquiry
        if quoted.citations:
            reported = len(self._gaps)
            draft, reply = self._rewrite(shown, revisions, show)
            if draft.text:
                written = self._written(draft, quoted)
                return _completed(written, quoted, self._room, has_faults=len(self._gaps) > reported)
        else:
            draft, reply = self._look_in(shown)
        if inquiry and (found := self._second_opinion(inquiry, quoted, draft, reply)):
            return found
        self._gaps.append(REJECTED)
        is_denied = inquiry and quoted.citations and draft.admits_miss and not is_firm(quoted)
        return _in_doubt(quoted) if is_denied else quoted

    def _second_opinion(
        self, inquiry: Inquiry, quoted: Answer, draft: CheckedDraft, reply: str
    ) -> Answer | None:
        """Return an answer that the judge alone did not give."""
        # The passages that are less likely to answer would only mislead a model that never declines.
        if declines(reply) and (further := self._further(inquiry, draft.shown.hits)):
            draft, _ = self._look_in(self._passages(further))
        if (confidence := confidence_in(self._engine, inquiry, draft)) is None:
            return None
        if can_say_no(self._engine, self._chat, inquiry, draft):
            return self._written(draft, quoted)
        if agrees_with_judge(quoted, draft, confidence):
            return quoted_answer(self._engine, [inquiry], self._room, is_vouched_for=True)
        return None

    def _passages(self, hits: list[Hit]) -> PromptPassages:
        return PromptPassages.of_hits(self._engine.corpus, self._gaps, hits)

    def _further(self, inquiry: Inquiry, seen: list[Hit]) -> list[Hit]:
        """Return the best passages whole, unless the model has seen all that they say."""
        hits = best_hits(self._engine, inquiry, inquiry.found, FURTHER_CHARS)
        return [] if {hit.text for hit in hits} <= {hit.quote or hit.text for hit in seen} else hits

    def _rewrite(
        self, shown: PromptPassages, revisions: int, show: Callable[[str], None]
    ) -> tuple[CheckedDraft, str]:
        """What has been shown cannot be taken back, so only a draft of which nothing passed is sent back."""
        answers = partial(is_answer, self._engine, self._inquiry) if self._inquiry else _any_text
        turns = [shown.asking(self._question)]
        for _ in range(revisions + 1):
            draft, reply = self._draft(shown, answers, turns, show)
            if draft.text or draft.admits_miss or not draft.failed or Turn("assistant", reply) in turns:
                break
            turns += [Turn("assistant", reply), Turn("user", draft.feedback)]
        return draft, reply

    def _look_in(self, shown: PromptPassages) -> tuple[CheckedDraft, str]:
        """These passages may hold no answer, and asking until something passes would invite a false one."""
        return self._draft(shown, _any_text, [shown.asking(self._question)], lambda _: None)

    def _draft(
        self, shown: PromptPassages, answers: Answers, turns: list[Turn], show: Callable[[str], None]
    ) -> tuple[CheckedDraft, str]:
        """Check a reply as it comes."""
        draft = CheckedDraft(self._engine.models, shown, answers, self._room - FRAME_CHARS)
        reply, reported = "", len(self._gaps)
        try:
            with closing(self._chat.stream(INSTRUCTIONS, turns)) as replies:
                for reply in replies:
                    draft.read(reply, is_whole=False)
                    show(draft.text)
                    if draft.is_over:
                        break
        except ChatError as error:
            if not draft.text:
                raise
            self._gaps.append(Gap(error.code, "chat model", f"Its answer broke off. {error}"))
        if all(gap.source != "chat model" for gap in self._gaps[reported:]):  # Else it ends in mid-sentence.
            draft.read(reply, is_whole=True)
        show(draft.text)
        return draft, reply

    def _written(self, draft: CheckedDraft, quoted: Answer) -> Answer:
        self._gaps += draft.gaps
        parts = [replace(part, status="answered") for part in quoted.parts]
        return Answer(
            "answered", draft.text, draft.citations, gaps=quoted.gaps, parts=parts, written_by=self._chat.name
        )


def _any_text(text: str, source: Hit) -> bool:
    return True


def gate_is_ready(models: Models, gaps: list[Gap]) -> bool:
    try:
        models.entailment()
        models.likeness()
    except ModelError as error:
        gaps.append(model_gap("The chat model was not used, as the gate cannot run.", error))
        return False
    return True


def _in_doubt(quoted: Answer) -> Answer:
    return replace(
        quoted,
        status="uncertain",
        text="\n\n".join([UNCERTAIN, CLOSEST_EXCERPTS, quoted.text]),
        citations=[],
        closest=quoted.citations,
        parts=[replace(part, status="uncertain") for part in quoted.parts],
    )


def _completed(written: Answer, quoted: Answer, room: int, *, has_faults: bool) -> Answer:
    """Follow a written answer with the quotations that it passed over, or with all if it lost a statement."""
    text, left = written.text, [hit for hit in quoted.citations if has_faults or not _draws_on(written, hit)]
    # Only the quoted answer's own text has the header above a row.
    paragraphs = (
        [quoted.text]
        if any(map(quotes_rows, left))
        else [cited(hit.quote or "", f"[{hit.citation}]") for hit in left]
    )
    while paragraphs and len(f"{text}\n\n{paragraphs[0]}") <= room - FRAME_CHARS:
        text += f"\n\n{paragraphs.pop(0)}"
    markers = dict.fromkeys(f"[{hit.citation}]" for hit in left if f"[{hit.citation}]" in "".join(paragraphs))
    endings = accumulate(markers, initial=f"{text}\n\n{CONTINUED} ")
    text = [text, *(one for one in islice(endings, 1, None) if len(one) <= room)][-1]
    own = [
        hit
        for hit in written.citations
        if not any(
            one.citation == hit.citation and (hit.quote or "") in (one.quote or "")
            for one in quoted.citations
        )
    ]
    citations = sorted(own + quoted.citations, key=lambda hit: text.find(f"[{hit.citation}]"))
    return replace(written, text=text, citations=citations)


def _draws_on(written: Answer, quotation: Hit) -> bool:
    """Whether an answer cites a quotation's passage, and has all of its commands."""
    commands = (unit.plain for unit in units(quotation.quote or "") if unit.kind == "code")
    said = " ".join(written.text.split())
    return f"[{quotation.citation}]" in said and all(command in said for command in commands)
