"""One thing to ingest, and the labels that a user gives it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sourcebook.backends.store.sources import Source
from sourcebook.errors import InvalidArgumentError
from sourcebook.records import Metadata
from sourcebook.text.credential_rules import is_credentials_file
from sourcebook.text.limits import check_metadata, check_text, check_title, trim_labels
from sourcebook.text.redaction import without_credentials

Labels = dict[str, Any]


@dataclass(frozen=True, slots=True)
class File:
    """The root, status and default labels of an item that lies under a followed path."""

    root: str
    status: os.stat_result
    device: str
    labels: Labels
    """What it starts with, if it is new."""


@dataclass(frozen=True, slots=True)
class IngestItem:
    """A file, page or upload that is to be read."""

    source: str
    doc_id: str
    """The id it should get if it is new and the id is free."""
    name: str
    """Its title, if neither the user nor its content gives one."""
    kind: str
    load: Callable[[], bytes]
    given: Labels
    """The labels of this call."""
    known: Source | None = None
    file: File | None = None

    @property
    def labels(self) -> Labels:
        held = self.known.labels if self.known else self.file.labels if self.file else {}
        if self.known and not (self.known.doc_id or self.known.root):
            # An upload or URL that was never stored passes on only its `redact` label.
            held = {"redact": True} if held.get("redact") else {}
        return merge_labels(held, self.given)

    @property
    def redact(self) -> bool:
        return bool(self.labels.get("redact"))

    @property
    def holds_credentials(self) -> bool:
        """Whether all its values are secret: its name says so, or the name of the file that it came from."""
        return is_credentials_file(self.source) or bool(self.labels.get("credentials"))


def labels_of(
    title: str | None = None,
    doc_type: str | None = None,
    version: str | None = None,
    metadata: Metadata | None = None,
    redact: bool | None = None,
) -> Labels:
    """Validate and return the labels that were given.

    Type and version become metadata, so filters match them.
    """
    named = {"doc_type": doc_type, "version": version}
    pairs = check_metadata("metadata", metadata) | {
        k: check_text(k, v) for k, v in named.items() if v is not None
    }
    labels: Labels = {"metadata": trim_labels(check_metadata("metadata", pairs)) or None, "redact": redact}
    if title is not None:
        labels["title"] = check_title(title)
        if title and not labels["title"]:  # An empty title is the way to drop one.
            raise InvalidArgumentError("The title is blank. Give it some text.")
    return without_credentials({key: value for key, value in labels.items() if value is not None})


def merge_labels(old: Labels, new: Labels) -> Labels:
    """Merge labels, with the new ones winning. In metadata, None drops a key."""
    if "metadata" not in new:
        return old | new
    pairs = old.get("metadata", {}) | new["metadata"]
    return old | new | {"metadata": {key: value for key, value in pairs.items() if value is not None}}
