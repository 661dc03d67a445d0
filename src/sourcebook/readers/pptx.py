"""PowerPoint presentations: each slide under its title, with tables, charts and speaker notes."""

from lxml import etree

from sourcebook.errors import ReadError
from sourcebook.readers import drawingml, office_parser
from sourcebook.readers.base import ReadOptions, check_pages
from sourcebook.readers.containers import OLE_SIGNATURE, RESAVE, decrypt
from sourcebook.readers.glyphs import shown
from sourcebook.readers.html_text import tidy
from sourcebook.readers.legacy_office import load_ppt
from sourcebook.readers.office_graphics import graphics
from sourcebook.readers.office_layout import presentation
from sourcebook.readers.office_nodes import EMBEDDED
from sourcebook.readers.office_package import Package, attribute
from sourcebook.readers.office_parser import Placeholders
from sourcebook.text.blocks import Parsed, Unread
from sourcebook.text.marks import hidden

_BASELINES = {"baseline": "0", "raised": "30000", "lowered": "-25000"}
_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read a presentation. The 97-2003 format is accepted too, since files get renamed."""
    data = decrypt(data, options)
    if data.startswith(OLE_SIGNATURE):
        return presentation(*load_ppt(data), options)
    marks = Placeholders()
    package = Package(data, options)
    main = package.main_part("presentation", "a PowerPoint presentation")
    parts = package.related(main, "slide")
    entries = package.xml(main).findall("{*}sldIdLst/{*}sldId")
    check_pages(len(entries), options, "slides")
    embedded = []
    footers: set[str] = set()
    for number, entry in enumerate(entries, 1):
        part = parts.get(attribute(entry, "id") or "", f"for slide {number}")
        if (notes := package.linked(part, "notesSlide")) is not None:
            _write_out_fonts(notes, None)
        _write_out_fonts(package.xml(part), package.linked(part, "slideLayout"))
        _mark_hidden_shapes(package.xml(part))
        _drop_repeats(package.xml(part), footers)
        _mark_graphics(package, part, marks)
        if package.related(part, "oleObject", "package"):
            embedded.append(Unread(EMBEDDED, number))
    slides, unread = office_parser.load(package, "pptx")
    if len(slides) != len(entries):
        raise ReadError(f"Only {len(slides)} of its {len(entries)} slides could be read. {RESAVE}")
    return presentation(slides, unread + embedded, options, marks)


def _write_out_fonts(slide: etree._Element, layout: etree._Element | None) -> None:
    """Give each run the formatting that it inherits from its shape or the layout, and its true characters."""
    inherited = {_slot(shape): shape.findall("{*}txBody/{*}lstStyle") for shape in _placeholders(layout)}
    styles = {shape: inherited.get(_slot(shape), []) for shape in _placeholders(slide)}
    for text in slide.findall(f".//{_DRAWING}r/{_DRAWING}t"):
        shape, run = next(text.iterancestors("{*}sp"), slide), next(text.iterancestors())
        text.text, font = drawingml.run_of(text, styles.get(shape, []))
        if font.changes_meaning:
            text.text = shown(text.text, font.name)
            if run[0].tag != f"{_DRAWING}rPr":
                run.insert(0, etree.Element(f"{_DRAWING}rPr"))
            run[0].set("strike", "sngStrike" if font.struck else "noStrike")
            run[0].set("baseline", _BASELINES[font.position])
            etree.strip_elements(run[0], "{*}latin")


def _placeholders(slide: etree._Element | None) -> list[etree._Element]:
    return [] if slide is None else slide.findall(".//{*}sp/{*}nvSpPr/{*}nvPr/{*}ph/../../..")


def _slot(shape: etree._Element) -> str:
    return attribute(shape.find("{*}nvSpPr/{*}nvPr/{*}ph"), "idx") or "0"


def _mark_hidden_shapes(slide: etree._Element) -> None:
    for paragraph in slide.findall(f".//{{*}}cNvPr[@hidden='1']/../..//{_DRAWING}p"):
        for last in paragraph.findall(f".//{_DRAWING}t")[-1:]:
            last.text = hidden(last.text or "")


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
