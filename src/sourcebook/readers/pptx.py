"""PowerPoint presentations: each slide under its title, with tables, charts and speaker notes."""

from dataclasses import replace

from lxml import etree

from sourcebook.errors import ReadError
from sourcebook.readers import office_parser
from sourcebook.readers.base import ReadOptions, check_pages
from sourcebook.readers.containers import OLE_SIGNATURE, RESAVE, decrypt
from sourcebook.readers.html_text import tidy
from sourcebook.readers.office_blocks import PICTURE, BlockBuilder
from sourcebook.readers.office_graphics import graphics
from sourcebook.readers.office_package import Package, attribute
from sourcebook.readers.office_parser import OfficeNode, Placeholders
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, Unread, relocated

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_ONLY_PICTURES = "This slide's content is a picture. Save the presentation as PDF to read it by OCR."
_EMBEDDED = "This slide holds an embedded file, which is not read. Save that file separately and add it."


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read a presentation. The 97-2003 format is accepted too, since files get renamed."""
    data = decrypt(data, options)
    marks = Placeholders()
    if data.startswith(OLE_SIGNATURE):
        slides, unread = office_parser.load(data, "ppt")
        check_pages(len(slides), options, "slides")
        return _presentation(slides, unread, marks)
    package = Package(data, options)
    main = package.main_part("presentation", "a PowerPoint presentation")
    parts = package.related(main, "slide")
    entries = package.xml(main).findall("{*}sldIdLst/{*}sldId")
    check_pages(len(entries), options, "slides")
    embedded = []
    footers: set[str] = set()
    for number, entry in enumerate(entries, 1):
        part = parts.get(attribute(entry, "id") or "", f"for slide {number}")
        package.linked(part, "notesSlide")  # Parsed here so that damage to it is an error.
        _drop_repeats(package.xml(part), footers)
        _mark_graphics(package, part, marks)
        if package.related(part, "oleObject", "package"):
            embedded.append(Unread(_EMBEDDED, number))
    slides, unread = office_parser.load(package.without_media(), "pptx")
    if len(slides) != len(entries):
        raise ReadError(f"Only {len(slides)} of its {len(entries)} slides could be read. {RESAVE}")
    return _presentation(slides, unread + embedded, marks)


def _presentation(slides: list[OfficeNode], unread: list[Unread], marks: Placeholders) -> Parsed:
    blocks: list[Block] = []
    titles = []
    for number, slide in enumerate(slides, 1):
        elements = slide.get("elements") or []
        _name_comments(elements)
        flow = BlockBuilder(marks, [slide], count_lists=True)
        body = flow.blocks(elements)
        heading = next((block for block in body if block.kind == "heading"), None)
        body = [replace(b, level=2) if b.kind == "heading" else b for b in body if b is not heading]
        if flow.pictures and all(block.text.startswith(PICTURE) for block in body):
            unread = [*unread, Unread(_ONLY_PICTURES, number)]
        body += _notes(flow.blocks(slide.get("speaker_notes") or [])) + flow.remaining_notes(elements)
        titles.append(heading.text if heading else "")
        if body or heading:
            # An untitled slide gets a heading too, or it would be cited under the slide before it.
            opening = Block("heading", titles[-1] or f"Slide {number}", level=1)
            blocks += [_on_slide(block, number) for block in (opening, *body)]
    return Parsed(blocks, titles[0] if titles else "", len(slides), unread)


def _name_comments(elements: list[OfficeNode]) -> None:
    """Label a slide's comments with their authors. The parser returns comments as endnotes."""
    for node in elements:
        if node["type"] == "endnote":
            node["marker"] = f"Comment ({node['author']})" if node.get("author") else "Comment"


def _notes(blocks: list[Block]) -> list[Block]:
    if not blocks:
        return []
    first, *rest = blocks
    if first.kind != "paragraph":
        return [Block("paragraph", "Speaker notes:"), *blocks]
    return [replace(first, text=f"Speaker notes: {first.text}"), *rest]


def _on_slide(block: Block, number: int) -> Block:
    return relocated(replace(block, page=number), lambda _: Location(slide=number))


def _drop_repeats(slide: etree._Element, seen: set[str]) -> None:
    """Empty the slide number, and a footer or date that an earlier slide has shown."""
    for shape in slide.findall(".//{*}sp"):
        role = attribute(shape.find("{*}nvSpPr/{*}nvPr/{*}ph"), "type")
        if role in ("sldNum", "ftr", "dt"):
            text = tidy("".join(run.text or "" for run in shape.iter("{*}t")))
            if role == "sldNum" or text in seen:
                shape.clear()
            seen.add(text)


def _mark_graphics(package: Package, part: str, marks: Placeholders) -> None:
    """Replace each chart's frame with a text shape that holds the chart's placeholder."""
    for holder, blocks in graphics(package, part):
        frame = next(holder.iterancestors("{*}graphicFrame"), None)
        if frame is None:
            continue
        own = f"{{{etree.QName(frame).namespace}}}"
        places = frame.findall("{*}xfrm")
        frame.clear()
        frame.tag = f"{own}sp"
        for place in places:
            place.tag = f"{_DRAWING}xfrm"
        etree.SubElement(frame, f"{own}spPr").extend(places)
        inner = frame
        for tag in (f"{own}txBody", f"{_DRAWING}p", f"{_DRAWING}r", f"{_DRAWING}t"):
            inner = etree.SubElement(inner, tag)
        inner.text = "".join(map(marks.token, blocks))
