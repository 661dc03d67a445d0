"""Starts, updates and resumes tasks. Writers hold a lock, so that no update is lost."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sourcebook.errors import NotFoundError
from sourcebook.vault.layout import Vault
from sourcebook.vault.markdown.outline import brief
from sourcebook.vault.markdown.page_file import parse, with_frontmatter
from sourcebook.vault.names import now, stamp, unique
from sourcebook.vault.packs.builder import build_context_pack, read_context_pack
from sourcebook.vault.storage.packs import DEFAULT_BUDGET, PACKS, Pack, PackFormat
from sourcebook.vault.storage.record_store import require_text
from sourcebook.vault.storage.tasks import (
    TASKS,
    Handoff,
    SavedTask,
    TaskEntry,
    TaskRecord,
    TaskStatus,
    TaskSummary,
)
from sourcebook.vault.tasks.render import INDEX, handoff, index_page, task_page

MAX_ENTRY_CHARS = 100_000


def start_task(
    vault: Vault,
    goal: str,
    target: str | None = None,
    budget_tokens: int = DEFAULT_BUDGET,
    agent: str | None = None,
    context_pack_id: str | None = None,
) -> SavedTask:
    """Start a task, building a context pack for it unless one is named."""
    goal = require_text("goal", goal)
    target, agent = _optional_text("target", target), _optional_text("agent", agent)
    if context_pack_id:
        pack = PACKS.read(vault, context_pack_id)
    else:
        pack = build_context_pack(vault, goal, target, budget_tokens).pack
    with vault.lock("tasks"):
        time = now()
        task = TaskRecord(
            id=TASKS.new_id(vault, time, goal),
            title=f"Memory Task: {brief(goal)}",
            goal=goal,
            target=target,
            agent=agent,
            created_at=time,
            updated_at=time,
        )
        _attach(task, pack)
        _save(vault, task)
    return _saved(task)


def update_task(
    vault: Vault,
    task_id: str,
    *,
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
) -> SavedTask:
    """Append the given values to a task. The lists of ids and paths keep no duplicates."""
    with _editing(vault, task_id) as task:
        _add_entry(task, "note", task.notes, note)
        _add_entry(task, "decision", task.decisions, decision)
        path = (changed_path or "").strip().replace("\\", "/").removeprefix("./").removeprefix("wiki/")
        for name, values, value in (
            ("changedPath", task.changed_paths, path),
            ("sessionId", task.session_ids, session_id),
            ("sourceId", task.source_ids, source_id),
            ("pageId", task.page_ids, page_id),
            ("nodeId", task.node_ids, node_id),
            ("gitRef", task.git_refs, git_ref),
        ):
            _extend(values, [_optional_text(name, value)])
        if context_pack_id:
            _attach(task, PACKS.read(vault, context_pack_id))
        task.status = status or task.status
    return _saved(task)


def finish_task(vault: Vault, task_id: str, outcome: str, follow_up: str | None = None) -> SavedTask:
    """Mark a task as completed. An earlier outcome is kept as a note."""
    outcome = require_text("outcome", outcome, MAX_ENTRY_CHARS)
    with _editing(vault, task_id) as task:
        if task.outcome not in (None, outcome):
            _add_entry(task, "note", task.notes, f"Earlier outcome: {task.outcome}"[:MAX_ENTRY_CHARS])
        task.outcome, task.status = outcome, "completed"
        _extend(task.follow_ups, [_optional_text("followUp", follow_up)])
    return _saved(task)


def list_tasks(vault: Vault) -> list[TaskSummary]:
    return [
        TaskSummary(**dict(task), decision_count=len(task.decisions), follow_up_count=len(task.follow_ups))
        for task in _latest_first(TASKS.all(vault))
    ]


def read_task(vault: Vault, task_id: str) -> TaskRecord:
    return TASKS.read(vault, task_id)


def resume_task(vault: Vault, task_id: str, form: PackFormat = "markdown") -> Handoff:
    """Return the task and its packs as text, with a warning for each outdated passage. Nothing is written."""
    task, packs = TASKS.read(vault, task_id), dict[str, Pack | None]()
    for name in task.context_pack_ids:
        try:
            packs[name] = read_context_pack(vault, name)
        except NotFoundError:
            packs[name] = None
    return Handoff(task=task, rendered=handoff(task, packs, form))


@contextmanager
def _editing(vault: Vault, task_id: str) -> Iterator[TaskRecord]:
    with vault.lock("tasks"):
        task = TASKS.read(vault, task_id)
        written = task_page(task)
        task.updated_at = now()
        yield task
        _keep_hand_edits(vault, task, written)
        _save(vault, task)


def _keep_hand_edits(vault: Vault, task: TaskRecord, written: str) -> None:
    """Save a hand-edited version of the task's page as a separate note, before it is overwritten."""
    body = parse(vault.read(vault.wiki, TASKS.page_path(task.id)) or written)[1]
    if body.split() != parse(written)[1].split():
        name = unique(f"memory/edited/{task.id}", lambda one: (vault.wiki / f"{one}.md").exists())
        vault.write(vault.wiki / f"{name}.md", with_frontmatter({"title": f"{task.title} (edited)"}, body))
        _add_entry(task, "note", task.notes, f"The task's page had been edited. That version is {name}.md.")


def _save(vault: Vault, task: TaskRecord) -> None:
    others = [other for other in TASKS.readable_records(vault) if other.id != task.id]
    vault.write(vault.wiki / INDEX.path, index_page(_latest_first([task, *others])), durable=False)
    TASKS.write(vault, task, task_page(task))


def _attach(task: TaskRecord, pack: Pack) -> None:
    _extend(task.context_pack_ids, [pack.id])
    _extend(task.source_ids, pack.related_source_ids)
    _extend(task.page_ids, pack.related_page_ids)
    _extend(task.node_ids, pack.related_node_ids)


def _add_entry(task: TaskRecord, kind: str, entries: list[TaskEntry], text: str | None) -> None:
    if text := _optional_text(kind, text):
        name = f"{kind}:{stamp(task.updated_at)}:{len(entries) + 1}"
        entries.append(TaskEntry(id=name, text=text, created_at=task.updated_at))


def _extend(values: list[str], more: Iterable[str | None]) -> None:
    values[:] = dict.fromkeys(filter(None, [*values, *more]))


def _optional_text(name: str, text: str | None) -> str | None:
    """Validate an optional argument, treating a blank one as omitted."""
    return require_text(name, text, MAX_ENTRY_CHARS) if text and text.strip() else None


def _latest_first(tasks: list[TaskRecord]) -> list[TaskRecord]:
    return sorted(tasks, key=lambda task: task.updated_at, reverse=True)


def _saved(task: TaskRecord) -> SavedTask:
    return SavedTask(task=task, artifact_path=task.artifact_path, markdown_path=task.markdown_path)
