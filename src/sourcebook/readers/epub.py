"""EPUB books: the documents of the spine, in reading order."""

import posixpath
from dataclasses import replace
from functools import partial
from urllib.parse import unquote
from zipfile import ZipFile

from sourcebook.errors import ReadError
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.containers import open_archive, parse_xml, read_member
from sourcebook.readers.html import blocks_of
from sourcebook.readers.html_text import Element
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, Unread, relocated

_ENCRYPTION = "META-INF/encryption.xml"


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read a book's authors, description and chapters. An anchor is `file` or `file#id`."""
    if not data:
        return Parsed([])
    with open_archive(data, options) as archive:
        path = _package_path(archive, options)
        package = parse_xml(read_member(archive, path), options)
        chapters = _spine(package, posixpath.dirname(path))
        _refuse_protected(archive, chapters, options)
        blocks = _about(package, path, options)
        unread = []
        names = set(archive.namelist())
        for name, media_type in chapters.items():
            if name not in names:
                unread.append(Unread(f"Its chapter {name} is missing. Get a complete copy of the book."))
            elif media_type.startswith("image/") and "svg" not in media_type:
                unread.append(Unread(f"Its page {name} is a picture. Add the picture itself to read it."))
            else:
                load = partial(_linked_file, archive, posixpath.dirname(name))
                chapter = blocks_of(decode(read_member(archive, name), options), options, load)
                unread += (part for part in chapter.unread if part not in unread)
                blocks += [_within(block, name) for block in chapter.blocks]
    return Parsed(blocks, ": ".join(_metadata(package, "title")), unread=unread)


def _linked_file(archive: ZipFile, folder: str, address: str) -> bytes | None:
    name = posixpath.normpath(posixpath.join(folder, unquote(address)))
    return read_member(archive, name) if name in archive.NameToInfo and not name.endswith(".svg") else None


def _package_path(archive: ZipFile, options: ReadOptions) -> str:
    container = parse_xml(read_member(archive, "META-INF/container.xml"), options)
    for rootfile in container.iterfind(".//{*}rootfile"):
        if path := rootfile.get("full-path"):
            return path
    raise ReadError("Its container.xml names no package, so the book is damaged. Get another copy.")


def _spine(package: Element, folder: str) -> dict[str, str]:
    """Return the media type of each chapter, by its name in the archive, in reading order."""
    items = {item.get("id"): item for item in package.iterfind(".//{*}item")}
    chapters = {}
    for reference in package.iterfind(".//{*}itemref"):
        item = items.get(reference.get("idref"), reference)
        href = unquote(item.get("href") or reference.get("idref", ""))
        chapters[posixpath.normpath(posixpath.join(folder, href))] = item.get("media-type", "")
    if not chapters:
        raise ReadError("Its package lists no chapters, so the book is damaged. Get another copy.")
    return chapters


def _refuse_protected(archive: ZipFile, chapters: dict[str, str], options: ReadOptions) -> None:
    """Refuse a book with encrypted chapters. Obfuscated fonts are common and harmless."""
    if _ENCRYPTION in archive.namelist():
        root = parse_xml(read_member(archive, _ENCRYPTION), options)
        if any(unquote(part.get("URI", "")) in chapters for part in root.iterfind(".//{*}CipherReference")):
            raise ReadError("The book is protected by DRM. Use a copy without it.")


def _metadata(package: Element, name: str) -> list[str]:
    found = package.iterfind(f"{{*}}metadata//{{*}}{name}")
    return [text for element in found if (text := " ".join("".join(element.itertext()).split()))]


def _about(package: Element, path: str, options: ReadOptions) -> list[Block]:
    authors = _metadata(package, "creator")
    blocks = [Block("paragraph", ", ".join(authors))] if authors else []
    for description in _metadata(package, "description"):
        blocks += blocks_of(description, options).blocks  # Publishers often write it as escaped HTML.
    return [replace(block, location=Location(anchor=path)) for block in blocks]


def _within(block: Block, name: str) -> Block:
    def move(location: Location) -> Location:
        return replace(location, anchor=f"{name}#{location.anchor}" if location.anchor else name)

    return relocated(block, move)
