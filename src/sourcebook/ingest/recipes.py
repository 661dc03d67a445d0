"""Decides whether a source must be read again. A recipe is a string of the options that a read used."""

from importlib.util import find_spec

from sourcebook.ingest.items import IngestItem
from sourcebook.readers.base import READERS_VERSION
from sourcebook.settings import Settings

CURRENT_READERS = f"readers={READERS_VERSION} "
"""How every recipe of this release starts."""


class Recipes:
    def __init__(self, settings: Settings) -> None:
        self._encodings = ",".join(settings.encodings)
        # Only a read that left parts unread carries this mark, so only those are repeated once OCR is there.
        self._without_ocr = "" if settings.ocr and find_spec("rapidocr") else " ocr=False"
        self._caps = f"{settings.parse_timeout} {settings.parse_memory_mb}{self._without_ocr}"

    def of(self, item: IngestItem, *, unread: bool = False) -> str:
        mode = "values" if item.holds_credentials else item.redact
        return f"{CURRENT_READERS}{self._encodings} redact={mode}{self._without_ocr if unread else ''}"

    def acceptable(self, item: IngestItem) -> tuple[str, str]:
        """Return the recipes of the reads that this run could not improve on."""
        return self.of(item), self.of(item, unread=True)

    def is_current(self, item: IngestItem) -> bool:
        """Return whether the item was last read with the labels and options that it would get now."""
        known = item.known
        return known is not None and known.labels == item.labels and known.recipe in self.acceptable(item)

    def has_read(self, item: IngestItem, digest: str | None) -> bool:
        return item.known is not None and item.known.content_hash == digest and self.is_current(item)

    def failure_stamp(self, stamp: str) -> str:
        """Return a stamp of a file and the limits, so one that exceeded a limit is retried only when either
        changes.
        """
        return f"{stamp} {self._caps}"
