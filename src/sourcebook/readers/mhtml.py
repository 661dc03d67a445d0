"""Web pages saved as one file, as browsers, Office and Confluence write them."""

from dataclasses import replace

from sourcebook.errors import ReadError
from sourcebook.readers import html, mime
from sourcebook.readers.base import ReadOptions
from sourcebook.text.blocks import Parsed, relocated


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read the page, or its frames if it is made of them, as a workbook's sheets are."""
    message = mime.parse(data, options)
    texts = [mime.text_of(part, options) for part in message.walk() if part.get_content_type() == "text/html"]
    if not texts:
        raise ReadError("It holds no web page. Save the page again.")
    shown = texts[1:] if texts[1:] and "<frameset" in texts[0].lower() else texts[:1]
    load = mime.linked_parts(message)
    pages = [html.read_page(text, options, load) for text in shown]
    # The lines of the decoded page are not those of the file.
    blocks = [relocated(one, lambda at: replace(at, line=None)) for page in pages for one in page.blocks]
    return replace(pages[0], blocks=blocks, unread=[part for page in pages for part in page.unread])
