"""What `state/memory/tasks/` holds."""

from typing import Literal

from pydantic import BaseModel, Field

from sourcebook.vault.record_store import Kept, Shelf
from sourcebook.vault.records import Record

TaskStatus = Literal["active", "blocked", "completed", "archived"]


class Entry(BaseModel):
    """A note or a decision. Not a `Record`, whose method `text` the field would hide."""

    model_config = Record.model_config

    id: str
    text: str
    created_at: str


class _Outline(Kept):
    status: TaskStatus = "active"
    agent: str | None = None
    updated_at: str
    context_pack_ids: list[str] = Field(default_factory=list)
    changed_paths: list[str] = Field(default_factory=list)


class TaskSummary(_Outline):
    decision_count: int
    follow_up_count: int


class Task(_Outline):
    session_ids: list[str] = Field(default_factory=list)
    source_ids: list[str] = Field(default_factory=list)
    page_ids: list[str] = Field(default_factory=list)
    node_ids: list[str] = Field(default_factory=list)
    git_refs: list[str] = Field(default_factory=list)
    notes: list[Entry] = Field(default_factory=list)
    decisions: list[Entry] = Field(default_factory=list)
    outcome: str | None = None
    follow_ups: list[str] = Field(default_factory=list)

    @property
    def page_id(self) -> str:
        """Also the id of its node."""
        return f"memory:{self.id}"


class Written(Record):
    task: Task
    artifact_path: str
    markdown_path: str


class Handoff(Record):
    task: Task
    rendered: str


TASKS = Shelf(Task, "Task", "memory/tasks", "memory/tasks")
