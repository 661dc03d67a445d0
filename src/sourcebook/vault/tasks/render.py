"""Renders a task as a page, and as the text that hands it over."""

import json
import textwrap
from collections.abc import Iterable, Mapping

from sourcebook.vault.markdown.markup import escape, link
from sourcebook.vault.markdown.outline import bullets, fenced, outline
from sourcebook.vault.markdown.page_file import render
from sourcebook.vault.packs.render import render_pack, stale_warnings
from sourcebook.vault.records import Page
from sourcebook.vault.storage.packs import PACKS, Pack, PackFormat
from sourcebook.vault.storage.tasks import TASKS, TaskRecord

INDEX = Page(id="memory:index", path="memory/index.md", title="Tasks", kind="index", managed_by="human")


def task_page(task: TaskRecord) -> str:
    page = Page(
        id=task.page_id,
        path=TASKS.page_path(task.id),
        title=task.title,
        kind="memory_task",
        status=task.status,
        node_ids=[task.page_id],
        related_source_ids=task.source_ids,
        managed_by="human",
        created_at=task.created_at,
        updated_at=task.updated_at,
    )
    return render(
        page, _ledger(task, (link(PACKS.page_path(pack_id), pack_id) for pack_id in task.context_pack_ids))
    )


def index_page(tasks: Iterable[TaskRecord]) -> str:
    by_status: dict[str, list[str]] = {"Active": [], "Blocked": [], "Completed": [], "Archived": []}
    for task in tasks:
        by_status[task.status.title()].append(link(TASKS.page_path(task.id), task.title))
    return render(INDEX, outline(INDEX.title, "The latest update first.", by_status))


def handoff(task: TaskRecord, packs: Mapping[str, Pack | None], form: PackFormat) -> str:
    """Render a task with its packs. A pack whose file is gone is None in `packs`."""
    texts = [render_pack(pack, form) for pack in packs.values() if pack]
    warnings = [
        warning
        for name, pack in packs.items()
        for warning in (stale_warnings(pack) if pack else [f"The context pack {name} no longer exists."])
    ]
    if form == "json":
        fields = {"task": task.to_dict(), "warnings": warnings, "contextPacks": list(map(json.loads, texts))}
        return json.dumps(fields, ensure_ascii=False)
    return "\n\n".join([_ledger(task, map(escape, [*packs, *warnings])), *texts])


def _entry(text: str) -> str:
    """Render a note as a bullet's text.

    One with several lines, such as a traceback, keeps its line breaks.
    """
    return textwrap.indent(fenced(text), "  ").lstrip() if "\n" in text else escape(text)


def _ledger(task: TaskRecord, context: Iterable[str]) -> str:
    facts = {"Goal": task.goal, "Status": task.status, "Target": task.target, "Agent": task.agent}
    lead = bullets(f"{name}: {escape(value)}" for name, value in facts.items() if value)
    sections = {
        "Outcome": [task.outcome or "None yet."],
        "Decisions": [decision.text for decision in task.decisions] or ["None."],
        "Notes": [note.text for note in task.notes],
        "Follow-Ups": task.follow_ups or ["None."],
        "Changed Paths": task.changed_paths or ["None."],
        "Git Refs": task.git_refs,
    }
    shown = {name: map(_entry, lines) for name, lines in sections.items()}
    return outline(task.title, lead, {**shown, "Linked Context": context})
