"""OpenDocument text."""

from sourcebook.readers.base import ReadOptions
from sourcebook.readers.office_layout import document
from sourcebook.readers.office_nodes import EMBEDDED, OfficeNode
from sourcebook.readers.opendocument import OpenDocument, tag
from sourcebook.readers.opendocument_nodes import NodeBuilder
from sourcebook.text.blocks import Parsed, Unread


def read(data: bytes, options: ReadOptions) -> Parsed:
    file = OpenDocument(data, "text", options)
    builder = NodeBuilder(file)
    section: OfficeNode = {"elements": builder.nodes(file.body) + builder.notes}
    for name in ("header", "footer"):
        margins = (part for page in file.find("master-page") for part in page if tag(part).startswith(name))
        section[name] = {"content": builder.nodes(margins)}
    return document([section], [Unread(EMBEDDED)] * builder.has_embedded_file, options)
