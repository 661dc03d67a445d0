"""Whether an earlier read of a source still stands. A recipe names the options that shaped a read."""

from importlib.util import find_spec

from sourcebook.ingest.items import Item
from sourcebook.settings import Settings


class Recipes:
    def __init__(self, settings: Settings) -> None:
        self._encodings = ",".join(settings.encodings)
        # Only a read that left parts unread carries this mark, so only those are repeated once OCR is there.
        self._handicap = "" if settings.ocr and find_spec("rapidocr") else " ocr=False"
        self._caps = f"{settings.parse_timeout} {settings.parse_memory_mb}{self._handicap}"

    def of(self, item: Item, *, unread: bool = False) -> str:
        mode = "values" if item.holds_credentials else item.redact
        return f"{self._encodings} redact={mode}{self._handicap if unread else ''}"

    def acceptable(self, item: Item) -> tuple[str, str]:
        """The recipes of the reads that this run could not improve on."""
        return self.of(item), self.of(item, unread=True)

    def is_current(self, item: Item) -> bool:
        """Whether the item was last read with the labels and options that it would get now."""
        known = item.known
        return known is not None and known.labels == item.labels and known.recipe in self.acceptable(item)

    def has_read(self, item: Item, digest: str | None) -> bool:
        return item.known is not None and item.known.content_hash == digest and self.is_current(item)

    def failure_stamp(self, stamp: str) -> str:
        """A file that ran into a cap is not tried again until it or the cap changes."""
        return f"{stamp} {self._caps}"
