"""The text of shapes, charts and SmartArt, which Word, Excel and PowerPoint all store as DrawingML."""

from collections.abc import Sequence

from lxml import etree

from sourcebook.readers.glyphs import Font, formatted, position_of, with_symbols
from sourcebook.readers.html_text import tidy
from sourcebook.readers.office_package import integer


def paragraphs(root: etree._Element) -> list[str]:
    """Return the text of each paragraph under `root`, with its marks."""
    texts = (
        tidy(formatted(run_of(text) for text in paragraph.iter("{*}t", "{*}br")))
        for paragraph in root.iter("{*}p")
    )
    return list(filter(None, texts))


def run_of(text: etree._Element, list_styles: Sequence[etree._Element] = ()) -> tuple[str, Font]:
    """Return a `t` element's text and font. `list_styles` are those that its shape inherits."""
    depth = integer(_value(text.findall("../../{*}pPr"), "lvl"), 0)
    layers = text.findall("../{*}rPr")
    for style in (*text.iterfind("../../../{*}lstStyle"), *list_styles):
        layers += style.iterfind(f"{{*}}lvl{abs(depth) + 1}pPr/{{*}}defRPr")
    latin, symbols = (
        _value([face for layer in layers for face in layer.iterfind(f"{{*}}{script}")], "typeface")
        for script in ("latin", "sym")
    )
    is_struck = _value(layers, "strike") not in ("", "noStrike")
    position = position_of(integer(_value(layers, "baseline").rstrip("%"), 0))
    return with_symbols(text.text or " ", symbols), Font(latin, is_struck, position)


def _value(layers: list[etree._Element], name: str) -> str:
    return next(filter(None, (layer.get(name) for layer in layers)), "")
