"""Word documents. Word stores no page numbers, so a block's anchor is its place in reading order."""

import re

from lxml import etree

from sourcebook.readers import office_parser
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.containers import OLE_SIGNATURE, decrypt
from sourcebook.readers.docx_numbering import Numbering, Styles, setting
from sourcebook.readers.office_blocks import PICTURE, BlockBuilder
from sourcebook.readers.office_graphics import graphics
from sourcebook.readers.office_math import linear
from sourcebook.readers.office_package import Package, integer
from sourcebook.readers.office_parser import OfficeNode, Placeholders, Role
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, Unread, relocated

_MARGINS = (
    "first_page_header",
    "header",
    "even_page_header",
    "first_page_footer",
    "footer",
    "even_page_footer",
)
_PAGE_NUMBER = re.compile(r"\W*+(?:page\W*+)?\d{0,4}(?:\s*(?:of|/)\s*\d{0,4})?\W*", re.IGNORECASE)
_CONTENTS_STYLE = re.compile(r"(?:toc|contents|index) ?\d|table of figures")
_CODE_STYLE = re.compile(r"\b(?:source ?)?code(?: ?(?:block|sample|listing))?$|preformatted")
_MAX_WORD_COLUMNS = 63
_ONLY_PICTURES = "The document holds only pictures. Save it as PDF to read it by OCR."
_EMBEDDED = "It holds an embedded file, which is not read. Save that file separately and add it."


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read a Word document. The 97-2003 format is accepted too, since files get renamed."""
    data = decrypt(data, options)
    marks = Placeholders()
    if data.startswith(OLE_SIGNATURE):
        return _document(*office_parser.load(data, "doc"), marks)
    package = Package(data, options)
    main = package.main_part("document", "a Word document")
    styles = Styles(package.linked(main, "styles"))
    others = package.related(main, "header", "footer", "footnotes", "endnotes", "comments").values()
    for part in dict.fromkeys([main, *others]):
        _mark_roles(package.xml(part), styles, Numbering(package.linked(main, "numbering"), styles), marks)
        _mark_graphics(package, part, marks)
        _flatten_equations(package.xml(part))
        _fill_late_rows(package.xml(part))
    sections, unread = office_parser.load(package.without_media(), "docx")
    if package.related(main, "aFChunk", "oleObject", "package"):
        unread.append(Unread(_EMBEDDED))
    return _document(sections, unread, marks)


def _document(sections: list[OfficeNode], unread: list[Unread], marks: Placeholders) -> Parsed:
    flow = BlockBuilder(marks, sections, count_lists=False)
    elements = [node for section in sections for node in section.get("elements") or []]
    body = flow.blocks(elements) + flow.remaining_notes(elements)
    if flow.pictures and all(block.text.startswith(PICTURE) for block in body):
        unread = [*unread, Unread(_ONLY_PICTURES)]
    located = [_at(block, f"block-{number}") for number, block in enumerate(body, 1)]
    return Parsed(_margins(sections, flow) + located, flow.title, unread=unread)


def _margins(sections: list[OfficeNode], flow: BlockBuilder) -> list[Block]:
    """Return each distinct header and footer line once. They go first, as they are under no heading."""
    found: dict[Block, str] = {}
    for name in _MARGINS:
        for section in sections:
            for block in flow.blocks((section.get(name) or {}).get("content") or []):
                if block.rows or not _PAGE_NUMBER.fullmatch(block.text):
                    plain = Block("paragraph", block.text) if block.kind == "heading" else block
                    found.setdefault(plain, name.rpartition("_")[2])
    return [_at(block, anchor) for block, anchor in found.items()]


def _at(block: Block, anchor: str) -> Block:
    return relocated(block, lambda _: Location(anchor=anchor))


def _mark_roles(root: etree._Element, styles: Styles, numbering: Numbering, marks: Placeholders) -> None:
    for paragraph in list(root.iter("{*}p")):
        is_copy = next(paragraph.iterancestors("{*}Fallback"), None) is not None
        if is_copy or paragraph.tag != _beside(root, "p"):
            continue
        is_removed = any(
            paragraph.find(f"{{*}}pPr/{{*}}rPr/{{*}}{tag}") is not None for tag in ("del", "moveFrom")
        )
        label, level = (None if is_removed else numbering.count(paragraph)) or ("", 0)
        role = _role(styles.name(paragraph), label, level)
        if role != Role():
            paragraph.insert(int(paragraph.find("{*}pPr") is not None), _run(root, marks.token(role)))


def _role(style: str, label: str, level: int) -> Role:
    if style == "title":
        return Role("title")
    if _CONTENTS_STYLE.fullmatch(style):
        return Role("contents")
    if _CODE_STYLE.search(style) and not label:
        return Role("code")
    return Role("caption" if style == "caption" else "paragraph", label, level)


def _mark_graphics(package: Package, part: str, marks: Placeholders) -> None:
    for holder, blocks in graphics(package, part):
        run = next(holder.iterancestors("{*}r"), None)
        if run is not None:
            run.addnext(_run(run, "".join(map(marks.token, blocks))))
            holder.clear()


def _flatten_equations(root: etree._Element) -> None:
    for tag in ("{*}oMathPara", "{*}oMath"):
        for equation in list(root.iter(tag)):
            if (parent := equation.getparent()) is not None:
                parent.replace(equation, _run(root, "; ".join(map(linear, equation.iter("{*}oMath")))))


def _fill_late_rows(root: etree._Element) -> None:
    """Pad rows that skip their first columns, so that their values stay under the right headers."""
    for properties in root.findall(".//{*}tr/{*}trPr"):
        for _ in range(min(integer(setting(properties, "gridBefore"), 0), _MAX_WORD_COLUMNS)):
            cell = etree.Element(_beside(properties, "tc"))
            etree.SubElement(cell, _beside(properties, "p"))
            properties.addnext(cell)
        etree.strip_elements(properties, "{*}gridBefore")


def _beside(element: etree._Element, name: str) -> str:
    """Return a tag name in the same XML namespace as `element`."""
    return etree.QName(etree.QName(element).namespace, name).text


def _run(neighbour: etree._Element, text: str) -> etree._Element:
    run = etree.Element(_beside(neighbour, "r"))
    etree.SubElement(run, _beside(neighbour, "t")).text = text
    return run
