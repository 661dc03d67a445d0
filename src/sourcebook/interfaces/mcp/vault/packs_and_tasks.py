"""Tools for context packs and tasks. Each task tool has a second name."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from pydantic import Field

from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.tools import Effect, Function, compact
from sourcebook.interfaces.mcp.vault.decorator import DocId, Text, tool, vault_of
from sourcebook.interfaces.mcp.vault.pack_reply import needed_tokens, within_budget
from sourcebook.vault.packs import builder
from sourcebook.vault.records import VaultRecord
from sourcebook.vault.storage.packs import DEFAULT_BUDGET, MIN_BUDGET, PackFormat
from sourcebook.vault.storage.tasks import TaskStatus
from sourcebook.vault.tasks import ledger

Id = Annotated[Text, Field(alias="id")]
Budget = Annotated[int, Field(ge=MIN_BUDGET)]
Form = Annotated[PackFormat, Field(alias="format")]
Target = Annotated[str | None, Field(description="A node, page or file to start from.")]


def _task_tool(effect: Effect) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        alias = function.__name__.replace("_task", "_memory_task")
        return tool(effect, name=alias)(tool(effect)(function))

    return register


@tool("adds", present=compact)
def build_context_pack(
    call: Call,
    goal: Text,
    target: Target = None,
    budget_tokens: Budget = DEFAULT_BUDGET,
    form: Form = "markdown",
    doc_id: DocId = None,
) -> dict[str, Any]:
    """Gather and save the passages, nodes and earlier tasks that bear on a goal, as the text `rendered`. The
    whole reply fits the budget. If it is `abridged`, read_context_pack has omittedItems and the rest."""
    built = builder.build_context_pack(
        vault_of(call), goal, target, budget_tokens, form, doc_id, needed_tokens
    )
    return within_budget(built)


@tool("reads")
def list_context_packs(call: Call) -> Sequence[VaultRecord]:
    """The saved context packs, the newest first."""
    return builder.list_context_packs(vault_of(call))


@tool("reads")
def read_context_pack(call: Call, pack_id: Id) -> VaultRecord:
    """A saved context pack. An item is stale if its passage has since changed."""
    return builder.read_context_pack(vault_of(call), pack_id)


@_task_tool("adds")
def start_task(
    call: Call,
    goal: Text,
    target: Target = None,
    budget_tokens: Budget = DEFAULT_BUDGET,
    agent: str | None = None,
    context_pack_id: str | None = None,
) -> VaultRecord:
    """Open a ledger for a piece of work, with a new context pack unless one is named."""
    return ledger.start_task(vault_of(call), goal, target, budget_tokens, agent, context_pack_id)


@_task_tool("adds")
def update_task(
    call: Call,
    task_id: Id,
    note: str | None = None,
    decision: str | None = None,
    changed_path: str | None = None,
    context_pack_id: str | None = None,
    session_id: str | None = None,
    source_id: str | None = None,
    page_id: str | None = None,
    node_id: str | None = None,
    git_ref: str | None = None,
    status: TaskStatus | None = None,
) -> VaultRecord:
    """Append to a task's ledger, or change its status."""
    return ledger.update_task(
        vault_of(call),
        task_id,
        note=note,
        decision=decision,
        changed_path=changed_path,
        context_pack_id=context_pack_id,
        session_id=session_id,
        source_id=source_id,
        page_id=page_id,
        node_id=node_id,
        git_ref=git_ref,
        status=status,
    )


@_task_tool("adds")
def finish_task(call: Call, task_id: Id, outcome: Text, follow_up: str | None = None) -> VaultRecord:
    """Record a task's outcome, and mark it completed."""
    return ledger.finish_task(vault_of(call), task_id, outcome, follow_up)


@_task_tool("reads")
def list_tasks(call: Call) -> Sequence[VaultRecord]:
    """The tasks, the latest update first."""
    return ledger.list_tasks(vault_of(call))


@_task_tool("reads")
def read_task(call: Call, task_id: Id) -> VaultRecord:
    """A task's whole ledger."""
    return ledger.read_task(vault_of(call), task_id)


@_task_tool("reads")
def resume_task(call: Call, task_id: Id, form: Form = "markdown") -> VaultRecord:
    """The text that hands a task on: its ledger and its context packs. It changes nothing."""
    return ledger.resume_task(vault_of(call), task_id, form)
