"""Reads the properties that a file keeps apart from its text: front matter, meta tags and the like."""

import io
import re
from collections.abc import Callable
from contextlib import closing, suppress

from sourcebook.errors import ReadError, SourcebookError
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.encoding import code_page_encoding, html_encoding
from sourcebook.readers.front_matter import split_front_matter
from sourcebook.text.filters import as_json

Properties = dict[str, object]

_OFFICE = {"modified": "modified", "created": "created", "keywords": "tags", "creator": "author"}
_OPEN_DOCUMENT = {
    "date": "modified",
    "creation-date": "created",
    "keyword": "tags",
    "initial-creator": "author",
}
_EPUB = {"date": "date", "subject": "tags", "creator": "author"}
_PDF = {"ModDate": "modified", "CreationDate": "created", "Keywords": "tags", "Author": "author"}
_META = {
    spelling: name
    for name, spellings in {
        "date": "date",
        "modified": "modified modified_time updated_time datemodified last-modified revised",
        "created": "created issued published_time datepublished pubdate",
        "tags": "keywords tag",
        "author": "author creator",
    }.items()
    for spelling in spellings.split()
}
_JSON_LD_DATE = re.compile(r'"(dateModified|datePublished)"\s*:\s*"([^"]{4,40})"')
_YAML_ENTRY = re.compile(r"^[^\s#-].*(?:\n(?:[ \t#-].*))*", re.MULTILINE)
_FRONT_MATTER_CHARS = 2**15
_FIELD = re.compile(r"^:(date|revdate|updated|modified|tags|keywords|authors?):[ \t]+(.+)", re.I | re.M)
_HEADER_CHARS = 2000
_RTF_TIME = re.compile(rb"\\(revtim|creatim) ?\\yr(\d{4})\\mo(\d\d?)\\dy(\d\d?)")


def properties_of(data: bytes, kind: str, options: ReadOptions) -> Properties:
    """Return the properties of a file that has been read. Damaged ones do not cost it its text."""
    with suppress(SourcebookError):
        return _READERS[kind](data, options) if kind in _READERS else {}
    return {}


def _office(data: bytes, options: ReadOptions) -> Properties:
    from sourcebook.readers.containers import OLE_SIGNATURE, decrypt

    data = decrypt(data, options)
    if data.startswith(OLE_SIGNATURE):
        return _summary(data)
    return _elements(_member(data, "docProps/core.xml", options), ".", _OFFICE, options)


def _summary(data: bytes) -> Properties:
    """Read the summary stream of a binary Word, Excel or PowerPoint file."""
    import olefile

    try:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            summary = file.get_metadata()
        times = {"modified": summary.last_saved_time, "created": summary.create_time}
        texts = {"tags": summary.keywords, "author": summary.author}
        encoding = code_page_encoding((summary.codepage or 0) % 2**16) or "cp1252"
        return {name: f"{time.isoformat()}Z" for name, time in times.items() if time} | {
            name: text.decode(encoding, "replace") if isinstance(text, bytes) else text
            for name, text in texts.items()
        }
    except Exception as error:  # olefile raises many kinds for a damaged stream.
        raise ReadError(str(error)) from error


def _open_document(data: bytes, options: ReadOptions) -> Properties:
    from sourcebook.readers.containers import ZIP_SIGNATURE

    part = _member(data, "meta.xml", options) if data.startswith(ZIP_SIGNATURE) else data
    return _elements(part, "{*}meta", _OPEN_DOCUMENT, options)


def _epub(data: bytes, options: ReadOptions) -> Properties:
    from sourcebook.readers.containers import parse_xml

    package = parse_xml(_member(data, "META-INF/container.xml", options), options).find(".//{*}rootfile")
    path = "" if package is None else package.get("full-path", "")
    return _elements(_member(data, path, options), "{*}metadata", _EPUB, options)


def _pdf(data: bytes, options: ReadOptions) -> Properties:
    from sourcebook.readers.pdf.document import open_pdf

    found = Properties()
    with closing(open_pdf(data, options.passwords)) as document:
        for key, name in _PDF.items():
            with suppress(UnicodeDecodeError):
                found[name] = document.get_metadata_value(key)
    return found


def _html(data: bytes, options: ReadOptions) -> Properties:
    """Read plain, Dublin Core and Open Graph meta tags, and the dates of a JSON-LD script."""
    from lxml import etree

    text = decode(data, options, html_encoding(data))
    head = re.split(r"(?i)<body\b", text, maxsplit=1)[0].encode(errors="replace")
    root = etree.fromstring(head or b" ", etree.HTMLParser(encoding="utf-8"))
    found: dict[str, list[str]] = {}
    for meta in () if root is None else root.iter("meta"):
        key = next(filter(None, map(meta.get, ("name", "property", "itemprop", "http-equiv"))), "")
        if name := _META.get(re.split(r"[.:]", key.lower())[-1]):
            found.setdefault(name, []).append(meta.get("content", ""))
    for script in () if root is None else root.iterfind(".//script[@type='application/ld+json']"):
        for key, value in _JSON_LD_DATE.findall(script.text or ""):
            found.setdefault(_META[key.lower()], []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in found.items()}


def _front_matter(data: bytes, options: ReadOptions) -> Properties:
    """Read TOML, or else YAML an entry at a time, so that one that is not valid costs no other."""
    blocks = split_front_matter(decode(data, options))[1]
    if not blocks:
        return {}
    import tomllib

    import yaml

    settings, found = _first_lines(blocks[0].text, _FRONT_MATTER_CHARS), Properties()
    with suppress(ValueError, RecursionError):
        return tomllib.loads(settings)
    for entry in _YAML_ENTRY.findall(settings):
        with suppress(yaml.YAMLError, RecursionError):
            # As text, since YAML would take the version 1.10 for 1.1, and the country NO for false.
            if isinstance(pair := yaml.load(entry, yaml.BaseLoader), dict):
                found |= {key: _typed(value) for key, value in pair.items()}
    return found


def _typed(value: object) -> object:
    return next(iter(as_json(value)), value) if isinstance(value, str) else value


def _fields(data: bytes, options: ReadOptions) -> Properties:
    """Read the `:date: 2025-03-01` lines at the top of reStructuredText or AsciiDoc."""
    header = _first_lines(decode(data, options), _HEADER_CHARS)
    return {name.lower(): value for name, value in _FIELD.findall(header)}


def _first_lines(text: str, chars: int) -> str:
    """Cut between lines, since a part of a secret would not be recognised."""
    return f"{text}\n"[:chars].rpartition("\n")[0]


def _rtf(data: bytes, _: ReadOptions) -> Properties:
    names = {b"revtim": "modified", b"creatim": "created"}
    return {names[name]: b"-".join(parts).decode() for name, *parts in _RTF_TIME.findall(data)}


def _member(data: bytes, name: str, options: ReadOptions) -> bytes:
    from sourcebook.readers.containers import open_archive, read_member

    with open_archive(data, options) as archive:
        return read_member(archive, name)


def _elements(part: bytes, parent: str, names: dict[str, str], options: ReadOptions) -> Properties:
    """Return the texts of the elements in `parent`, under the `names` that they map to."""
    from sourcebook.readers.containers import parse_xml

    root, found = parse_xml(part, options), Properties()
    for tag, name in names.items():
        if texts := [element.text for element in root.iterfind(f"{parent}//{{*}}{tag}") if element.text]:
            found[name] = texts if len(texts) > 1 else texts[0]
    return found


_READERS: dict[str, Callable[[bytes, ReadOptions], Properties]] = {
    kind: reader
    for reader, kinds in (
        (_office, "docx docm dotx doc pptx pptm ppt xlsx xlsm xlsb xls vsdx"),
        (_open_document, "odt fodt ods odp fodp odg fodg"),
        (_epub, "epub"),
        (_pdf, "pdf"),
        (_html, "html htm xhtml"),
        (_front_matter, "md markdown mdx"),
        (_fields, "rst adoc asciidoc"),
        (_rtf, "rtf"),
    )
    for kind in kinds.split()
}
