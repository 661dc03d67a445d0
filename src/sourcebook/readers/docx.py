"""Word documents. What office-oxide would drop or misread is rewritten in the XML before it parses it."""

from contextlib import suppress
from copy import copy

from lxml import etree

from sourcebook.readers import office_parser
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.containers import OLE_SIGNATURE, decrypt
from sourcebook.readers.docx_numbering import Numbering, Styles, setting
from sourcebook.readers.glyphs import shown
from sourcebook.readers.legacy_office import load_doc
from sourcebook.readers.office_graphics import graphics
from sourcebook.readers.office_layout import document
from sourcebook.readers.office_math import linear
from sourcebook.readers.office_nodes import EMBEDDED, Role, ruby_base
from sourcebook.readers.office_package import Package, attribute, integer
from sourcebook.readers.office_parser import Placeholders
from sourcebook.text.blocks import Parsed, Unread

_MAX_WORD_COLUMNS = 63


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read a Word document. The 97-2003 format is accepted too, since files get renamed."""
    data = decrypt(data, options)
    if data.startswith(OLE_SIGNATURE):
        return document(*load_doc(data), options)
    marks = Placeholders()
    package = Package(data, options)
    main = package.main_part("document", "a Word document")
    styles = Styles(package.linked(main, "styles"))
    others = package.related(main, "header", "footer", "footnotes", "endnotes", "comments").values()
    for part in dict.fromkeys([main, *others]):
        _mark_roles(package.xml(part), styles, Numbering(package.linked(main, "numbering"), styles), marks)
        _mark_graphics(package, part, marks)
        _flatten_equations(package.xml(part))
        _fill_late_rows(package.xml(part))
        _write_out_symbols(package.xml(part))
        _drop_phonetic_guides(package.xml(part))
    sections, unread = office_parser.load(package, "docx")
    if package.related(main, "aFChunk", "oleObject", "package"):
        unread.append(Unread(EMBEDDED))
    return document(sections, unread, options, marks)


def _mark_roles(root: etree._Element, styles: Styles, numbering: Numbering, marks: Placeholders) -> None:
    for paragraph in list(root.iter("{*}p")):
        is_copy = next(paragraph.iterancestors("{*}Fallback"), None) is not None
        if is_copy or paragraph.tag != _beside(root, "p"):
            continue
        is_removed = any(
            paragraph.find(f"{{*}}pPr/{{*}}rPr/{{*}}{tag}") is not None for tag in ("del", "moveFrom")
        )
        label, level = (None if is_removed else numbering.count(paragraph)) or ("", 0)
        role = Role.of(styles.name(paragraph), label, level)
        if role != Role():
            paragraph.insert(int(paragraph.find("{*}pPr") is not None), _run(root, marks.token(role)))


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


def _write_out_symbols(root: etree._Element) -> None:
    for symbol in root.findall(".//{*}r/{*}sym"):
        with suppress(ValueError, OverflowError):
            symbol.text = shown(
                chr(int(attribute(symbol, "char") or "", 16)), attribute(symbol, "font") or ""
            )
            symbol.tag = _beside(symbol, "t")


def _drop_phonetic_guides(root: etree._Element) -> None:
    """Leave only the base text of ruby, which is an element or, in older files, a field."""
    for ruby in root.findall(".//{*}r/{*}ruby"):
        holder = next(ruby.iterancestors())
        after = etree.Element(holder.tag)
        after.extend([*map(copy, holder.findall("{*}rPr")), *ruby.itersiblings()])
        for run in (after, *reversed(ruby.findall("{*}rubyBase//{*}r"))):
            holder.addnext(run)
        holder.remove(ruby)
    instruction = ""
    for part in list(root.iter("{*}instrText", "{*}fldChar")):
        if etree.QName(part).localname == "instrText":
            instruction += part.text or ""
            continue
        if attribute(part, "fldCharType") == "end" and (base := ruby_base(instruction)):
            next(part.iterancestors()).addnext(_run(part, base))
        instruction = ""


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
