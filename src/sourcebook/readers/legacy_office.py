"""Word and PowerPoint 97-2003 files: office-oxide's tree, with the formatting that it drops put back.

The formatting is read from the file itself, paragraph by paragraph, and matched to the tree by its letters.
"""

import io
import struct
from collections import defaultdict, deque
from collections.abc import Iterable

import olefile

from sourcebook.readers import doc_formatting, office_parser, ppt_formatting
from sourcebook.readers.office_nodes import EMBEDDED, OfficeNode, StoredParagraph, descendants, text_node
from sourcebook.text.blocks import Unread

_DAMAGE = (OSError, struct.error, LookupError, ValueError)
_FORMATTING_LOST = (
    "Some of its formatting could not be read, so symbols, raised digits, list numbers or struck-out text "
    "may be wrong. Save it as {}."
)
_NUMBERS_LOST = "The numbers of its lists are not read. Save it as .pptx."
_TABLE_LOST = "The text of a table was read without its rows and columns. Save it as .pptx."


def load_doc(data: bytes) -> tuple[list[OfficeNode], list[Unread]]:
    sections, unread = office_parser.load(data, "doc")
    for section in sections:
        elements = section.get("elements") or []
        # The parser lists all pictures after the text.
        section["unplaced"] = [node for node in elements if node["type"] == "image"]
        section["elements"] = [node for node in elements if node["type"] != "image"]
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            if any(path[0] == "ObjectPool" for path in file.listdir()):
                unread.append(Unread(EMBEDDED))
            is_whole = not _restore(
                sections, doc_formatting.paragraphs(lambda name: file.openstream(name).read())
            )
    except _DAMAGE:
        is_whole = False
    return sections, unread if is_whole else [*unread, Unread(_FORMATTING_LOST.format(".docx"))]


def load_ppt(data: bytes) -> tuple[list[OfficeNode], list[Unread]]:
    slides, unread = office_parser.load(data, "ppt")
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            records = ppt_formatting.records(file.openstream("PowerPoint Document").read())
        losses = {
            EMBEDDED: ppt_formatting.has_embedded_file(records),
            _NUMBERS_LOST: ppt_formatting.has_numbered_list(records),
            _TABLE_LOST: ppt_formatting.count_tables(records) > len(list(descendants(slides, "table"))),
        }
        unread += (Unread(reason) for reason, is_lost in losses.items() if is_lost)
        # What finds no match is the text of masters and of earlier saves.
        _restore(slides, ppt_formatting.paragraphs(records))
    except _DAMAGE:
        unread.append(Unread(_FORMATTING_LOST.format(".pptx")))
    return slides, unread


def _restore(sections: list[OfficeNode], paragraphs: Iterable[StoredParagraph]) -> int:
    """Give the tree's paragraphs their stored runs and roles, and return how many of those found no place."""
    waiting: defaultdict[str, deque[StoredParagraph]] = defaultdict(deque)
    for paragraph in paragraphs:
        if paragraph.parsed.strip() or paragraph.needs_runs:
            waiting[_letters(paragraph.parsed)].append(paragraph)
    for node in descendants(sections, "paragraph", "heading"):
        runs = node.get("content") or []
        if same := waiting.get(_letters("".join(run.get("text") or "" for run in runs))):
            stored = same.popleft()
            node["role"] = stored.role
            if stored.needs_runs:
                references = [run for run in runs if run["type"].endswith("_ref")]
                node["content"] = [text_node(*run) for run in stored.runs] + references
    return sum(paragraph.needs_runs for same in waiting.values() for paragraph in same)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)) or text.strip()
