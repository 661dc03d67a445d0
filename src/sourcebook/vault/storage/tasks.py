"""The records of tasks, which are stored in `state/memory/tasks/`."""

from typing import Literal

from pydantic import Field

from sourcebook.vault.records import VaultRecord
from sourcebook.vault.storage.record_store import RecordStore, StoredRecord

TaskStatus = Literal["active", "blocked", "completed", "archived"]


class TaskEntry(VaultRecord):
    """A note or a decision."""

    id: str
    text: str
    created_at: str


class _TaskFields(StoredRecord):
    status: TaskStatus = "active"
    agent: str | None = None
    updated_at: str
    context_pack_ids: list[str] = Field(default_factory=list)
    changed_paths: list[str] = Field(default_factory=list)


class TaskSummary(_TaskFields):
    decision_count: int
    follow_up_count: int


class TaskRecord(_TaskFields):
    session_ids: list[str] = Field(default_factory=list)
    source_ids: list[str] = Field(default_factory=list)
    page_ids: list[str] = Field(default_factory=list)
    node_ids: list[str] = Field(default_factory=list)
    git_refs: list[str] = Field(default_factory=list)
    notes: list[TaskEntry] = Field(default_factory=list)
    decisions: list[TaskEntry] = Field(default_factory=list)
    outcome: str | None = None
    follow_ups: list[str] = Field(default_factory=list)

    @property
    def page_id(self) -> str:
        """The id of the task's page, and also of its node."""
        return f"memory:{self.id}"


class SavedTask(VaultRecord):
    task: TaskRecord
    artifact_path: str
    markdown_path: str


class Handoff(VaultRecord):
    task: TaskRecord
    rendered: str


TASKS = RecordStore(TaskRecord, "Task", "memory/tasks", "memory/tasks")
