"""Loads an item's bytes, within the size limit."""

import re
import time
from dataclasses import dataclass

from sourcebook.backends.store.originals import content_hash
from sourcebook.errors import ReadError, SourcebookError
from sourcebook.ingest.file_bytes import check_size
from sourcebook.ingest.items import IngestItem
from sourcebook.ingest.walk import UNREADABLE
from sourcebook.ingest.worker import TaskFailure
from sourcebook.settings import Settings
from sourcebook.text.limits import check_name

# The frontmatter of the wiki's pages and saved answers, wherever they have been copied to.
_DERIVED = re.compile(rb"(?:\xef\xbb\xbf)?---\r?\n(?:[^\r\n]+\r?\n){0,50}?derived_by: \W?sourcebook\b")
_FINE_TICK_SECONDS = 0.02
_COARSE_TICK_SECONDS = 2.0


@dataclass(frozen=True, slots=True)
class Loaded:
    item: IngestItem
    data: bytes = b""
    digest: str = ""
    stamp: str | None = None


def load(item: IngestItem, settings: Settings) -> Loaded | TaskFailure:
    stamp = _trusted_stamp(item)
    try:
        check_name("Its name", item.doc_id)
        check_size(item.file.size if item.file else 0, settings)
        data = item.load()
        check_size(len(data), settings)
    except SourcebookError as error:
        return TaskFailure(error.code, str(error))
    except OSError as error:
        reason = f"Cannot read it: {error.strerror}. Check that it exists and that you may read it."
        return TaskFailure(UNREADABLE, reason)
    if _DERIVED.match(data):
        reason = "It was written from the documents, so it is never evidence. Add its sources instead."
        return TaskFailure(ReadError.code, reason)
    return Loaded(item, data, content_hash(data), stamp)


def _trusted_stamp(item: IngestItem) -> str | None:
    """Return the file's stamp, or None if it is so new that another edit might not change the stamp."""
    if item.file is None or (changed := item.file.changed_ns) is None:
        return item.file.version if item.file else None
    tick = _FINE_TICK_SECONDS if changed % 10**9 else _COARSE_TICK_SECONDS
    return item.file.version if abs(time.time() - changed / 10**9) > tick else None
