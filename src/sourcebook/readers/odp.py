"""OpenDocument presentations."""

from sourcebook.readers.base import ReadOptions, check_pages
from sourcebook.readers.office_layout import presentation
from sourcebook.readers.office_nodes import EMBEDDED
from sourcebook.readers.office_package import attribute
from sourcebook.readers.opendocument import OpenDocument
from sourcebook.readers.opendocument_nodes import NodeBuilder
from sourcebook.text.blocks import Parsed, Unread


def read(data: bytes, options: ReadOptions) -> Parsed:
    file = OpenDocument(data, "presentation", options)
    pages = file.body.findall("{*}page")
    check_pages(len(pages), options, "slides")
    slides, unread = [], []
    for number, page in enumerate(pages, 1):
        builder = NodeBuilder(file)
        shapes, notes = (
            builder.nodes(
                shape for shape in page.iterfind(path) if attribute(shape, "class") != "page-number"
            )
            for path in ("*", "{*}notes/*")
        )
        is_hidden = file.properties(page).get("visibility") == "hidden"
        slides.append({"elements": shapes + builder.notes, "speaker_notes": notes, "hidden": is_hidden})
        unread += [Unread(EMBEDDED, number)] * builder.has_embedded_file
    return presentation(slides, unread, options)
