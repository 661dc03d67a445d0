"""The parts of an Office Open XML file (Word, Excel, PowerPoint, Visio) and the links between them."""

import io
import posixpath
import zipfile
from urllib.parse import unquote

from lxml import etree

from sourcebook.errors import ReadError
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.containers import RESAVE, open_archive, parse_xml, read_member

_XML_SUFFIXES = (".xml", ".rels", ".vml")


def attribute(element: etree._Element | None, name: str) -> str | None:
    """Return an attribute in any namespace, since strict and transitional files name theirs differently."""
    if element is None:
        return None
    values = {str(key): str(value) for key, value in element.attrib.items()}
    return next((value for key, value in values.items() if key.endswith("}" + name)), values.get(name))


def integer(text: str | None, default: int) -> int:
    try:
        return int(text or "")
    except ValueError:
        return default


class Package:
    """An Office Open XML file. Each part is parsed once, and changes to it show in `without_media`."""

    def __init__(self, data: bytes, options: ReadOptions) -> None:
        self._archive = open_archive(data, options)
        self._options = options
        self._names = {name.lower(): name for name in self._archive.namelist()}
        self._trees: dict[str, etree._Element] = {}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._names

    def read(self, part: str) -> bytes:
        return read_member(self._archive, self._names.get(part.lower(), part))

    def xml(self, part: str) -> etree._Element:
        name = self._names.get(part.lower(), part)
        if name not in self._trees:
            self._trees[name] = parse_xml(self.read(name), self._options)
        return self._trees[name]

    def main_part(self, root_tag: str, description: str) -> str:
        """Return the name of the main part, whose root must be a `root_tag` element."""
        for part in self.related("", "officeDocument", "document").values():
            if etree.QName(self.xml(part)).localname == root_tag:
                return part
        raise ReadError(f"It is not {description}, whatever its extension says. {RESAVE}")

    def related(self, part: str, *kinds: str) -> dict[str, str]:
        """Return the parts of the given kinds that `part` links to, by relationship id."""
        return {
            link.get("Id", ""): posixpath.normpath(
                posixpath.join("/", posixpath.dirname(part), unquote(link.get("Target", "")))
            ).lstrip("/")
            for link in self._relationships(part, kinds)
            if link.get("TargetMode") != "External"
        }

    def addresses(self, part: str) -> dict[str, str]:
        """Return the addresses of the hyperlinks in `part`, by relationship id."""
        return {
            link.get("Id", ""): link.get("Target", "") for link in self._relationships(part, ("hyperlink",))
        }

    def _relationships(self, part: str, kinds: tuple[str, ...]) -> list[etree._Element]:
        folder, name = posixpath.split(part)
        links = posixpath.join(folder, "_rels", f"{name}.rels")
        found = self.xml(links) if links in self else ()
        return [link for link in found if link.get("Type", "").rpartition("/")[2] in kinds]

    def linked(self, part: str, kind: str) -> etree._Element | None:
        """Return the one part of a kind that `part` may link to, such as its styles."""
        return next((self.xml(name) for name in self.related(part, kind).values()), None)

    def without_media(self) -> bytes:
        """Return the package with its current XML, and each picture or embedded file replaced by its name."""
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive:
            for name in self._names.values():
                if name in self._trees:
                    archive.writestr(name, etree.tostring(self._trees[name], encoding="utf-8"))
                elif not name.lower().endswith(_XML_SUFFIXES):
                    archive.writestr(name, name)
                else:
                    archive.writestr(name, self.read(name))
        return output.getvalue()
