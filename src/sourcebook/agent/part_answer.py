"""Answers one part of a question, from the source that it was routed to or directly."""

from dataclasses import replace

from sourcebook.agent import decisions, direct_answers, tool_results, tool_selection
from sourcebook.agent.agent_task import AgentTask, PartContext
from sourcebook.agent.answer_checker import AnswerChecker
from sourcebook.agent.decisions import DecisionResult
from sourcebook.agent.model_replies import claims_source
from sourcebook.agent.router import QuestionPart
from sourcebook.agent.run_state import RunState
from sourcebook.agent.tool_calls import OfferedTool, server_tools
from sourcebook.answers.ask import with_notes
from sourcebook.answers.gate.verdict import DRAFT_CHARS
from sourcebook.backends.models.chat import Turn
from sourcebook.core.gaps import RequestGaps
from sourcebook.records import Answer

_DIRECT_INSTRUCTIONS = (
    "Answer briefly from general knowledge. You have read no documents for this: cite none."
)


def answer_part(state: RunState, part: QuestionPart) -> Answer:
    """Gather evidence for the part, then compute, write or quote an answer, in that order of preference."""
    if part.route == "direct" and (answer := _direct_answer(state, part)):
        return answer
    request_gaps = RequestGaps(state.book.services)
    context = PartContext(state, replace(part, route="documents") if part.route == "direct" else part)
    agent_task = AgentTask(context, state.definition.root)
    if part.route == "memory" and tool_selection.REMEMBER_REQUEST.match(part.typed):
        offers = [
            offer for agent in agent_task.agent.walk() for offer in AgentTask(context, agent).offers("memory")
        ]
        outcome = tool_selection.remember(state, agent_task.agent, offers or memory_tools(state), part.typed)
        if outcome and outcome.status in ("ok", "empty"):
            return tool_results.quote_whole(outcome.hit) or Answer("direct", "That is saved in memory.")
    agent_task.gather(part.question, part.queries)
    if state.definition.reads_memory and part.route != "live" and not context.has_hits_from("memory"):
        recalled = tool_selection.call_best_tool(state, agent_task.agent, memory_tools(state), part.question)
        if recalled:
            context.shown.add(recalled)
    checker = AnswerChecker(agent_task)
    answer = checker.computed() or checker.without_sample_rows(checker.written() or checker.quoted())
    annotated = with_notes(answer, [search.inquiry for search in context.user_rounds], [])
    return request_gaps.add_to_answer(annotated) if context.user_rounds else annotated


def memory_tools(state: RunState) -> list[OfferedTool]:
    """Return the tools that the `memory-reader` and `memory-writer` bindings may use."""
    definition = state.definition
    is_bound = definition.reads_memory or definition.writes_memory
    servers = (server for server in definition.servers.values() if server.role == "memory" and is_bound)
    return [offer for server in servers for offer in server_tools(state, server)]


def _direct_answer(state: RunState, part: QuestionPart) -> Answer | None:
    """Answer without a source. Return None if that needs a model and no acceptable answer was written."""
    definition, root = state.definition, state.definition.root
    if computed := direct_answers.calculate(part.typed):
        return Answer("direct", computed)
    turns = [
        turn
        for exchange in state.history
        for turn in (Turn("user", exchange.question), Turn("assistant", exchange.answer))
    ]
    turns.append(Turn("user", part.question))
    objections: list[DecisionResult] = []
    for _ in range(decisions.max_revisions(state, root) + 1):
        draft = state.reply(root.model, f"{root.prompt}\n\n{_DIRECT_INSTRUCTIONS}".strip(), *turns)
        draft = draft and draft[:DRAFT_CHARS]
        if not draft or claims_source(draft):  # A cited source would look verified, but none was read.
            break
        objections = decisions.failed_checks(
            state, root, "post_output", question=part.question, answer=draft, evidence=[]
        )
        if not objections:
            return Answer("direct", draft, written_by=state.model_name(root.model))
        turns += [Turn("assistant", draft), Turn("user", decisions.feedback(objections))]
    state.flags += map(str, objections)
    greeted = direct_answers.greeting(part.typed, definition.name, definition.topics)
    return Answer("direct", greeted) if greeted else None
