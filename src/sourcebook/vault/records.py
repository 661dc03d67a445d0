"""The vault's shared records. Attributes are snake_case; files and tool results are camelCase."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

PageKind = Literal[
    "index",
    "source",
    "module",
    "concept",
    "entity",
    "output",
    "insight",
    "memory_task",
    "graph_report",
    "community_summary",
]
PageStatus = Literal["draft", "candidate", "active", "blocked", "completed", "archived"]
FreshOrStale = Literal["fresh", "stale"]


class VaultRecord(BaseModel):
    """The base of the vault's records. A field that is None is left out of the JSON."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True)

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)

    def to_json(self, indent: int | None = 2) -> str:
        return self.model_dump_json(exclude_none=True, indent=indent) + "\n"


class Manifest(VaultRecord):
    """A document of the store. `stored_path` is its file, or the store's folder if it has none."""

    source_id: str
    doc_id: str
    title: str
    origin_type: Literal["file", "url"]
    source_kind: str
    language: str | None = None
    original_path: str | None = None
    url: str | None = None
    stored_path: str
    mime_type: str
    content_hash: str
    semantic_hash: str
    """A hash of the title and the passages. The source's pages can change only if it does."""
    created_at: str
    updated_at: str


class Page(VaultRecord):
    """A wiki page.

    `path` is relative to `wiki/`. A page that is `managed_by` the system can be regenerated.
    """

    id: str
    path: str
    title: str
    kind: PageKind
    status: PageStatus = "active"
    freshness: FreshOrStale = "fresh"
    confidence: float = 1.0
    source_ids: list[str] = []
    project_ids: list[str] = []
    node_ids: list[str] = []
    backlinks: list[str] = []
    related_page_ids: list[str] = []
    related_node_ids: list[str] = []
    related_source_ids: list[str] = []
    schema_hash: str = ""
    source_hashes: dict[str, str] = {}
    source_semantic_hashes: dict[str, str] = {}
    compiled_from: list[str] = []
    words_hash: str = ""
    """A hash of a compiled page's title and body, without the pins. A reader sees a change only with it."""
    managed_by: Literal["system", "human"] = "system"
    created_at: str = ""
    updated_at: str = ""
