"""Draws a chart, or an answer with its sources, as SVG. Users' text appears only as element text."""

import textwrap
from collections.abc import Iterator
from xml.etree import ElementTree

from rich.cells import cell_len

from sourcebook.records import Answer
from sourcebook.text.units import units
from sourcebook.vault.markdown.outline import brief, xml_line
from sourcebook.vault.outputs.figures import Chart
from sourcebook.vault.outputs.texts import statements

WIDTH, MARGIN = 960, 40
INK, FAINT, ACCENT = "#1c2430", "#566070", "#2f6fba"
CHAR_EMS = 0.56
"""The assumed width of a letter. It is generous, because the viewer chooses the font."""
LABEL_WIDTH, VALUE_WIDTH, BAR_HEIGHT, BAR_GAP = 270, 130, 22, 10


class SvgDrawing:
    """An SVG image of fixed width that grows downwards as content is added."""

    def __init__(self, title: str) -> None:
        self.height = MARGIN
        self._root = ElementTree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "img"})
        self._root.set("font-family", "system-ui, sans-serif")
        self.add("title", title)
        self.add("rect", width="100%", height="100%", fill="#ffffff")
        self.paragraph(title, 24, font_weight=600)

    def add(self, tag: str, text: str = "", **attributes: object) -> None:
        named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
        ElementTree.SubElement(self._root, tag, named).text = xml_line(text)

    def paragraph(self, text: str, size: int, fill: str = INK, **attributes: object) -> None:
        line = xml_line(text)
        chars = _chars_that_fit(line, WIDTH - 2 * MARGIN, size)
        for part in textwrap.wrap(line, chars, break_on_hyphens=False):
            self.height += round(size * 1.4)
            self.add(
                "text", part, x=MARGIN, y=self.height - size // 3, font_size=size, fill=fill, **attributes
            )
        self.height += size // 2

    def finish(self) -> str:
        self.height += MARGIN
        size = {"width": str(WIDTH), "height": str(self.height), "viewBox": f"0 0 {WIDTH} {self.height}"}
        self._root.attrib |= size
        ElementTree.indent(self._root)
        return ElementTree.tostring(self._root, encoding="unicode") + "\n"


def draw_chart(question: str, chart: Chart) -> SvgDrawing:
    """Draw horizontal bars that start at zero."""
    drawing = SvgDrawing(question)
    drawing.paragraph(chart.title, 17, font_weight=600)
    values = [0, *(bar.value for bar in chart.bars)]
    left, room = MARGIN + LABEL_WIDTH, WIDTH - 2 * MARGIN - LABEL_WIDTH - VALUE_WIDTH
    scale = room / ((max(values) - min(values)) or 1)
    zero = left - min(values) * scale
    for bar in chart.bars:
        top, length = drawing.height, abs(bar.value) * scale
        start = zero - length * (bar.value < 0)
        text = {"y": top + BAR_HEIGHT - 6, "font_size": 14, "fill": INK}
        label = brief(bar.label, _chars_that_fit(bar.label, LABEL_WIDTH - BAR_GAP, 14))
        drawing.add("text", label, x=left - BAR_GAP, text_anchor="end", **text)
        drawing.add("rect", x=f"{start:.1f}", y=top, width=f"{length:.1f}", height=BAR_HEIGHT, fill=ACCENT)
        drawing.add("text", bar.shown, x=f"{start + length + BAR_GAP:.1f}", **text)
        drawing.height += BAR_HEIGHT + BAR_GAP
    drawing.paragraph(chart.caption, 13, FAINT)
    return drawing


def draw_answer(question: str, answer: Answer) -> SvgDrawing:
    drawing, sources = SvgDrawing(question), {hit.citation: hit for hit in answer.citations}
    numbers = {citation: number for number, citation in enumerate(sources, 1)}
    for statement in statements(answer):
        *lines, last = list(_lines(statement.text)) or [""]
        for line in (*lines, " ".join([last, *(f"[{numbers[hit.citation]}]" for hit in statement.hits)])):
            drawing.paragraph(line, 18)
    if sources:
        drawing.height += BAR_GAP
        drawing.paragraph("Sources", 14, ACCENT, font_weight=600)
    for citation, hit in sources.items():
        drawing.paragraph(f"[{numbers[citation]}] {hit.reference()}", 14, FAINT)
    for gap in answer.gaps:
        drawing.paragraph(f"Gap: {gap.source}: {gap.message}", 14, FAINT)
    return drawing


def _lines(text: str) -> Iterator[str]:
    """Yield the lines to draw. A table row names its columns, and a list item keeps its number."""
    for unit in units(text):
        if unit.kind != "header":
            yield unit.text if unit.kind == "item" else unit.plain


def _chars_that_fit(text: str, width: int, size: int) -> int:
    """Return how many characters of this text fit. Chinese and Japanese characters are twice as wide."""
    return max(int(width / (size * CHAR_EMS) * len(text) / max(cell_len(text), 1)), 2)
