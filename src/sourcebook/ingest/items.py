"""One thing to ingest, and the labels that a user gives it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sourcebook.backends.store.sources import Source
from sourcebook.errors import InvalidArgumentError
from sourcebook.records import Metadata, Problem
from sourcebook.text.credential_rules import is_credentials_file
from sourcebook.text.limits import check_metadata, check_text, check_title, trim_labels
from sourcebook.text.redaction import without_credentials

Labels = dict[str, Any]

_MAX_NAMED_IN_ERROR = 5


@dataclass(frozen=True, slots=True)
class File:
    """What the listing of a followed folder or remote source says of one item."""

    root: str
    version: str | None
    """Changes whenever the bytes may have. None if only a fetch can tell."""
    size: int
    labels: Labels
    """What it starts with, if it is new."""
    device: str | None = None
    changed_ns: int | None = None
    """When a local file last changed."""
    on_request: bool = False
    """Whether it is a web page that the user is adding by name."""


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
    link: str | None = None
    """As in `NewDocument`."""
    properties: Metadata | None = None
    """As in `Source`."""

    @property
    def on_request(self) -> bool:
        """Whether the user sent or named it just now, as opposed to a sync finding it."""
        return self.file is None or self.file.on_request

    @property
    def labels(self) -> Labels:
        held = self.known.labels if self.known else self.file.labels if self.file else {}
        if self.known and self.on_request and not (self.known.doc_id or self.known.is_followed_file):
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


def summary_of(root: str, failed: Sequence[Problem]) -> str | None:
    """Describe what could not be listed or fetched under a followed path or URL."""
    named = [
        problem.reason
        if problem.source == root or problem.source in problem.reason
        else f"{problem.source}: {problem.reason}"
        for problem in failed[:_MAX_NAMED_IN_ERROR]
    ]
    rest = len(failed) - len(named)
    return " ".join([*named, f"And {rest:,} more."] if rest else named) or None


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
