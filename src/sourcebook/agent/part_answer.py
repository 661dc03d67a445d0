"""Answers one part of a question, from its source or directly."""

from dataclasses import replace

from sourcebook.agent import decisions, direct, results, tool_selection
from sourcebook.agent.calls import Offer, plain_offers
from sourcebook.agent.decisions import Decision
from sourcebook.agent.replies import claims_source
from sourcebook.agent.review import Review
from sourcebook.agent.router import Part
from sourcebook.agent.state import State
from sourcebook.agent.work import Desk, Work
from sourcebook.answers.ask import with_notes, with_unseen
from sourcebook.answers.gate.verdict import DRAFT_CHARS
from sourcebook.backends.models.chat import Turn
from sourcebook.records import Answer
from sourcebook.search.request import Within

_DIRECTLY = "Answer briefly from general knowledge. You have read no documents for this: cite none."


def answer_part(state: State, part: Part) -> Answer:
    if part.route == "direct" and (answer := _direct(state, part)):
        return answer
    desk = Desk(state, replace(part, route="documents") if part.route == "direct" else part)
    work = Work(desk, state.definition.root)
    if part.route == "memory" and tool_selection.TO_REMEMBER.match(part.typed):
        offers = [offer for agent in work.agent.walk() for offer in Work(desk, agent).offers("memory")]
        outcome = tool_selection.remember(state, work.agent, offers or memory_offers(state), part.typed)
        if outcome and outcome.status in ("ok", "empty"):
            return results.quoted_whole(outcome.hit) or Answer("direct", "That is saved in memory.")
    work.gather(part.question, part.queries)
    if state.definition.reads_memory and part.route != "live" and not desk.holds("memory"):
        recalled = tool_selection.consult(state, work.agent, memory_offers(state), part.question)
        if recalled:
            desk.shown.add(recalled)
    review = Review(work)
    computed = review.computed()
    answer = computed or review.written() or review.quoted()
    noted = with_notes(answer, [one.inquiry for one in desk.own_rounds], [])
    if desk.own_rounds:
        noted = with_unseen(state.book._engine, noted, Within())
    # A table need not hold the word `cheapest` to answer it.
    return replace(noted, missing_terms=[]) if computed else noted


def memory_offers(state: State) -> list[Offer]:
    """What `memory-reader` and `memory-writer` may use."""
    definition = state.definition
    is_bound = definition.reads_memory or definition.writes_memory
    servers = (server for server in definition.servers.values() if server.role == "memory" and is_bound)
    return [offer for server in servers for offer in plain_offers(state, server)]


def _direct(state: State, part: Part) -> Answer | None:
    """None if it takes a model, and none wrote an answer that can be shown."""
    definition, root = state.definition, state.definition.root
    if computed := direct.calculated(part.typed):
        return Answer("direct", computed)
    turns = [
        turn for one in state.history for turn in (Turn("user", one.question), Turn("assistant", one.answer))
    ]
    turns.append(Turn("user", part.question))
    objections: list[Decision] = []
    for _ in range(decisions.revisions_of(state, root) + 1):
        draft = state.reply(root.model, f"{root.prompt}\n\n{_DIRECTLY}".strip(), *turns)
        draft = draft and draft[:DRAFT_CHARS]
        if not draft or claims_source(draft):  # It has read none, and would look checked.
            break
        objections = decisions.objections(
            state, root, "post_output", question=part.question, answer=draft, evidence=[]
        )
        if not objections:
            return Answer("direct", draft, written_by=state.model_name(root.model))
        turns += [Turn("assistant", draft), Turn("user", decisions.feedback(objections))]
    state.flags += map(str, objections)
    greeted = direct.greeting(part.typed, definition.name, definition.topics)
    return Answer("direct", greeted) if greeted else None
