"""Decides what an upload does when another file is stored under its name."""

from itertools import count
from pathlib import PurePosixPath
from typing import Literal

from sourcebook.backends.store import sources
from sourcebook.backends.store.originals import content_hash
from sourcebook.backends.store.rows import UPLOAD_PREFIX
from sourcebook.backends.store.view import AnyRow, View
from sourcebook.errors import ConflictError
from sourcebook.ingest.items import Labels

IfExists = Literal["update", "replace", "keep_both", "fail"]


class NameTakenError(ConflictError):
    def __str__(self) -> str:
        return f"Another file is named {self.doc_id!r}. Set `if_exists` to update, replace or keep_both."


def place_upload(
    view: View, name: str, data: bytes, labels: Labels, if_exists: IfExists
) -> tuple[str, Labels]:
    """Return the name and the labels to store an upload under. The same bytes are never a conflict."""
    if if_exists == "update" or (stored := _other_file(view, name, data)) is None:
        return name, labels
    if if_exists == "fail":
        raise NameTakenError(stored.doc_id, stored.revision, 0)
    if if_exists == "keep_both":
        file = PurePosixPath(name)
        names = (f"{file.stem} ({number}){file.suffix}" for number in count(2))
        return next(free for free in names if _other_file(view, free, data) is None), labels
    # An empty title and null metadata cancel the stored ones. Redaction, once asked for, stays on.
    metadata = dict.fromkeys(stored.metadata) | labels.get("metadata", {})
    return name, {"title": ""} | labels | {"metadata": metadata}


def _other_file(view: View, name: str, data: bytes) -> AnyRow | None:
    """Return the document that was uploaded under that name, if it was read from other bytes."""
    known = sources.named(view, [UPLOAD_PREFIX + name]).get(UPLOAD_PREFIX + name)
    if known is None or known.doc_id is None or known.content_hash == content_hash(data):
        return None
    return view.document(known.doc_id)
