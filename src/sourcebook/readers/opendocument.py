"""What all OpenDocument formats share: the package or flat file, its styles, and the runs of a paragraph."""

import base64
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from sourcebook.errors import PasswordError, ReadError
from sourcebook.readers.base import ReadOptions
from sourcebook.readers.containers import RESAVE, ZIP_SIGNATURE, parse_xml
from sourcebook.readers.glyphs import Font, formatted
from sourcebook.readers.html_text import Element, tidy
from sourcebook.readers.office_package import Package, attribute, integer

_MANIFEST = "META-INF/manifest.xml"
_FAMILIES = {"p": "paragraph", "h": "paragraph", "span": "text", "a": "text", "page": "drawing-page"}
_SPACES = {"s": " ", "tab": "\t", "line-break": "\n"}
_NOT_SHOWN = ("ruby-text", "number", "hidden-text", "hidden-paragraph", "script")
_MAX_SPACES = 200
_CM = {"cm": 1, "mm": 0.1, "in": 2.54, "pt": 2.54 / 72, "pc": 2.54 / 6, "px": 2.54 / 96}
_LENGTH = re.compile(r"(\d+\.?\d*|\.\d+)(cm|mm|in|pt|pc|px)")
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")


class Span(NamedTuple):
    text: str
    font: Font
    address: str


def tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def longer_side(frame: Element) -> float:
    """Return the longer side of a frame in centimetres, or 0 if it states none."""
    lengths = (_LENGTH.fullmatch(attribute(frame, side) or "") for side in ("width", "height"))
    return max((float(length[1]) * _CM[length[2]] for length in lengths if length), default=0)


class OpenDocument:
    """A zipped or flat OpenDocument file, whose body must be a `kind` element such as `text`."""

    def __init__(self, source: bytes | Package, kind: str, options: ReadOptions) -> None:
        self._package: Package | None = None
        if isinstance(source, bytes) and not source.startswith(ZIP_SIGNATURE):
            self._roots = [parse_xml(source, options)]
        else:
            self._package = package = source if isinstance(source, Package) else Package(source, options)
            if _MANIFEST in package and b"encryption-data" in package.read(_MANIFEST):
                raise PasswordError(
                    "Encrypted OpenDocument files cannot be opened. Save a copy without a password."
                )
            styles = [package.xml("styles.xml")] if "styles.xml" in package else []
            self._roots = [*styles, package.xml("content.xml")]
        body = self._roots[-1].find(f"{{*}}body/{{*}}{kind}")
        if body is None:
            raise ReadError(f"It is not an OpenDocument {kind} file, whatever its extension says. {RESAVE}")
        self.body = body
        self._faces = {
            attribute(face, "name"): attribute(face, "font-family") for face in self.find("font-face")
        }
        # Each part numbers its automatic styles afresh, and a part's own take precedence.
        self._styles = {
            root: {
                (attribute(style, "family"), attribute(style, "name")): style
                for part in (*self._roots, root)
                for style in part.iterfind("*/{*}style")
            }
            for root in self._roots
        }
        self._resolved: dict[Element, dict[str, str]] = {}

    def find(self, name: str) -> list[Element]:
        """Return the declarations of one kind, such as `list-style` or `master-page`."""
        return [found for root in self._roots for found in root.iterfind(f"*/{{*}}{name}")]

    def lineage(self, element: Element, name: str | None = None) -> list[Element]:
        """Return an element's style, or the one called `name`, and then those that it is based on."""
        styles = self._styles.get(element.getroottree().getroot(), {})
        family, name = _FAMILIES.get(tag(element), tag(element)), name or attribute(element, "style-name")
        if (family, name) not in styles:
            family = "graphic" if ("graphic", name) in styles else "presentation"
        found: list[Element] = []
        while (style := styles.get((family, name))) is not None and style not in found:
            found.append(style)
            name = attribute(style, "parent-style-name")
        return found

    def properties(self, element: Element, name: str | None = None) -> dict[str, str]:
        """Return what an element's style sets or inherits, by the local names of the attributes."""
        if not (lineage := self.lineage(element, name)):
            return {}
        if lineage[0] not in self._resolved:
            self._resolved[lineage[0]] = {
                str(key).rpartition("}")[2]: str(value)
                for style in reversed(lineage)
                for group in (style, *style)
                for key, value in group.items()
            }
        return self._resolved[lineage[0]]

    def font(self, properties: dict[str, str], around: Font) -> Font:
        """Return the font of text with these properties, inside text whose font is `around`."""
        font = around
        if name := properties.get("font-name") or properties.get("font-family"):
            font = font._replace(name=self._faces.get(name) or name)
        if lines := {properties.get(f"text-line-through-{part}") for part in ("style", "type")} - {None}:
            font = font._replace(struck="none" not in lines)
        if weight := properties.get("font-weight"):
            font = font._replace(bold=weight == "bold")
        if shift := properties.get("text-position", "").partition(" ")[0]:
            is_lowered, is_level = shift.startswith(("sub", "-")), not shift.strip("0.%")
            font = font._replace(position="baseline" if is_level else "lowered" if is_lowered else "raised")
        return font

    def spans(self, element: Element, around: Font, address: str = "") -> Iterator[Span | Element]:
        """Yield a paragraph's visible text, and the notes and shapes that are anchored in it."""
        properties = self.properties(element)
        if properties.get("display") == "none":
            return
        font, address = self.font(properties, around), attribute(element, "href") or address
        yield Span(_WHITE_SPACE.sub(" ", element.text or ""), font, address)
        for child in element:
            if (name := tag(child)) in _SPACES:
                yield Span(_SPACES[name] * min(integer(attribute(child, "c"), 1), _MAX_SPACES), font, address)
            elif name in ("note", "annotation") or ":drawing:" in str(child.tag):
                yield child
            elif name not in _NOT_SHOWN:
                yield from self.spans(child, font, address)
            yield Span(_WHITE_SPACE.sub(" ", child.tail or ""), font, address)

    def text(self, paragraphs: Iterable[Element], around: Font) -> str:
        """Return paragraphs as one line, with their marks."""
        lines = (self.spans(paragraph, around) for paragraph in paragraphs)
        return tidy(
            " ".join(formatted(span[:2] for span in line if isinstance(span, Span)) for line in lines)
        )

    def picture(self, image: Element) -> bytes:
        """Return an `image` element's bytes. One that is only linked to has none."""
        if encoded := image.findtext("{*}binary-data"):
            try:
                return base64.b64decode(encoded)
            except ValueError as error:
                raise ReadError(f"A picture is damaged. {RESAVE}") from error
        name = _part(image)
        return self._package.read(name) if self._package and name in self._package else b""

    def embedded(self, holder: Element) -> Element | None:
        """Return the XML of an `object` element, such as a chart or a formula."""
        name = f"{_part(holder)}/content.xml"
        return (
            self._package.xml(name) if self._package and name in self._package else next(iter(holder), None)
        )


def _part(element: Element) -> str:
    return unquote(attribute(element, "href") or "").removeprefix("./").rstrip("/")
