"""A task as a page, and as the text that hands it on."""

import json
import textwrap
from collections.abc import Iterable, Mapping

from sourcebook.vault.markup import escape, link
from sourcebook.vault.outline import bullets, fenced, outline
from sourcebook.vault.packs.records import PACKS, Pack, PackFormat
from sourcebook.vault.packs.render import rendered, stale_warnings
from sourcebook.vault.pages import render
from sourcebook.vault.records import Page
from sourcebook.vault.tasks.records import TASKS, Task

INDEX = Page(id="memory:index", path="memory/index.md", title="Tasks", kind="index", managed_by="human")


def task_page(task: Task) -> str:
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
    return render(page, _ledger(task, (link(PACKS.page_path(one), one) for one in task.context_pack_ids)))


def index_page(tasks: Iterable[Task]) -> str:
    by_status: dict[str, list[str]] = {"Active": [], "Blocked": [], "Completed": [], "Archived": []}
    for task in tasks:
        by_status[task.status.title()].append(link(TASKS.page_path(task.id), task.title))
    return render(INDEX, outline(INDEX.title, "The latest update first.", by_status))


def handoff(task: Task, packs: Mapping[str, Pack | None], form: PackFormat) -> str:
    """`packs` has None for one whose file is gone."""
    texts = [rendered(pack, form) for pack in packs.values() if pack]
    warnings = [
        warning
        for name, pack in packs.items()
        for warning in (stale_warnings(pack) if pack else [f"The context pack {name} no longer exists."])
    ]
    if form == "json":
        fields = {"task": task.data(), "warnings": warnings, "contextPacks": list(map(json.loads, texts))}
        return json.dumps(fields, ensure_ascii=False)
    return "\n\n".join([_ledger(task, map(escape, [*packs, *warnings])), *texts])


def _entry(text: str) -> str:
    """One of several lines, such as a traceback or a list, keeps them."""
    return textwrap.indent(fenced(text), "  ").lstrip() if "\n" in text else escape(text)


def _ledger(task: Task, context: Iterable[str]) -> str:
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
