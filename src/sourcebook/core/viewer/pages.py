"""The picture of a cited page. A worker process draws it: PDFium is not thread-safe, and can crash."""

from dataclasses import dataclass, field

from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.rows import Passage
from sourcebook.core.viewer.page_renderer import KINDS, Drawing, Stretch
from sourcebook.core.viewer.passage_context import cited, extent_of
from sourcebook.errors import PasswordError
from sourcebook.ingest.worker import Failure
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
    """The passage's own page with the quote marked, or another `page` of its document."""
    with corpus.read() as view:
        passage = cited(view, citation, quote)
        document = view.existing_document(passage.doc_id)
        page = page or passage.chunk.page
        if document.format not in KINDS or page is None:
            return PagePicture()
        data = view.original(document)
    if data is None:
        return PagePicture(note="This document was redacted, so its pages were not kept. Here is its text.")
    stretches = _stretches(passage, *extent_of(passage, quote)) if page == passage.chunk.page else []
    drawing = Drawing(data, document.format, ReadOptions.of(settings), page=page, stretches=stretches)
    drawn = workers.submit(drawing).result()
    if not isinstance(drawn, Failure):
        image, boxes = drawn
        unmarked = "The passage is not on the part of the page that is shown." if stretches else None
        return PagePicture(page, image, boxes, None if boxes else unmarked)
    if drawn.code == PasswordError.code:
        return PagePicture(note="This PDF is encrypted, and its password was not kept. Here is its text.")
    return PagePicture(note=f"The page could not be drawn. {drawn.reason}")


def _stretches(passage: Passage, start: int, end: int) -> list[Stretch]:
    """A slice of a passage, cut where it passes from one block of the page to the next."""
    text, spans = passage.chunk.text, passage.chunk.spans
    ends = [*(span.start for span in spans[1:]), len(text)]
    cut = (
        Stretch(text[max(start, span.start) : min(end, stop)].strip(), span.location.boxes or ())
        for span, stop in zip(spans, ends, strict=False)
    )
    return [stretch for stretch in cut if stretch.text]
