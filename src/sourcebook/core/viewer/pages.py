"""Draws a cited page in a worker process, since PDFium is not thread-safe and can crash."""

from dataclasses import dataclass, field

from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.rows import Passage
from sourcebook.core.viewer.page_renderer import KINDS, PageRendering, QuotePart
from sourcebook.core.viewer.passage_context import cited, extent_of
from sourcebook.errors import PasswordError
from sourcebook.ingest.worker import TaskFailure
from sourcebook.ingest.workers import Workers
from sourcebook.readers import ReadOptions
from sourcebook.records import Box
from sourcebook.settings import Settings


@dataclass(frozen=True, slots=True)
class PagePicture:
    """`image` is a `data:` URL. Unless the format has no pages, `note` says why it or the mark is missing.

    `boxes` are the quote's lines, as shares of the picture's width and height.
    """

    page: int | None = None
    image: str | None = None
    boxes: list[Box] = field(default_factory=list)
    note: str | None = None


def page_picture(
    corpus: Corpus, workers: Workers, settings: Settings, citation: str, quote: str | None, page: int | None
) -> PagePicture:
    """Draw the passage's page with the quote marked, or another `page` of its document."""
    with corpus.read() as view:
        passage = cited(view, citation, quote)
        document = view.existing_document(passage.doc_id)
        page = page or passage.chunk.page
        if document.format not in KINDS or page is None:
            return PagePicture()
        data = view.original(document)
    if data is None:
        return PagePicture(note="This document was redacted, so its pages were not kept. Here is its text.")
    parts = _quote_parts(passage, *extent_of(passage, quote)) if page == passage.chunk.page else []
    drawing = PageRendering(data, document.format, ReadOptions.of(settings), page=page, parts=parts)
    drawn = workers.submit(drawing).result()
    if not isinstance(drawn, TaskFailure):
        image, boxes = drawn
        unmarked = "The passage is not on the part of the page that is shown." if parts else None
        return PagePicture(page, image, boxes, None if boxes else unmarked)
    if drawn.code == PasswordError.code:
        return PagePicture(note="This PDF is encrypted, and its password was not kept. Here is its text.")
    return PagePicture(note=f"The page could not be drawn. {drawn.reason}")


def _quote_parts(passage: Passage, start: int, end: int) -> list[QuotePart]:
    """Split a slice of a passage wherever it passes from one block of the page to the next."""
    text, spans = passage.chunk.text, passage.chunk.spans
    ends = [*(span.start for span in spans[1:]), len(text)]
    cut = (
        QuotePart(text[max(start, span.start) : min(end, stop)].strip(), span.location.boxes or ())
        for span, stop in zip(spans, ends, strict=False)
    )
    return [part for part in cut if part.text]
