"""Charts and SmartArt in Word and PowerPoint files, whose text lives in parts of its own."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal

from lxml import etree

from sourcebook.readers.drawingml import paragraphs
from sourcebook.readers.grid import table_block
from sourcebook.readers.html_text import tidy
from sourcebook.readers.office_package import Package, attribute, integer
from sourcebook.text.blocks import Block
from sourcebook.text.tables import Row

_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


def graphics(package: Package, part: str) -> Iterator[tuple[etree._Element, list[Block]]]:
    """Yield each chart or SmartArt `graphicData` element in a part, with its content."""
    targets = package.related(part, "chart", "diagramData")
    for holder in list(package.xml(part).iter("{*}graphicData")):
        if chart := targets.get(attribute(holder.find("{*}chart"), "id") or ""):
            yield holder, _chart(package.xml(chart))
        elif diagram := targets.get(attribute(holder.find("{*}relIds"), "dm") or ""):
            yield holder, [Block("item", f"- {text}") for text in paragraphs(package.xml(diagram))]


def _chart(root: etree._Element) -> list[Block]:
    """Return a table with a column for each series. Points are placed by index, so a gap shifts no value."""
    titles = [
        " ".join(paragraphs(title) or _points(title.find("{*}tx")).values())
        for title in root.iter("{*}title")
    ]
    caption = "; ".join(filter(None, titles))
    names = [""]
    rows: dict[tuple[int, str], dict[int, str]] = {}
    for column, series in enumerate(root.iter("{*}ser"), 1):
        name = " ".join(value.text or "" for value in series.iterfind("{*}tx//{*}v"))
        names.append(tidy(name) or f"Series {column}")
        labels = _points(series.find("{*}cat")) or _points(series.find("{*}xVal"))
        values = _points(series.find("{*}val")) or _points(series.find("{*}yVal"))
        for index in labels | values:
            rows.setdefault((index, labels.get(index, "")), {})[column] = values.get(index, "")
    grid = [Row(tuple(names))] + [
        Row((label, *(rows[index, label].get(column, "") for column in range(1, len(names)))))
        for index, label in sorted(rows)
    ]
    table = table_block(grid, 1, f"Chart: {caption}" if caption else "Chart")
    return [table] if table else []


def _points(source: etree._Element | None) -> dict[int, str]:
    """Return the cached values of a reference. The levels of a grouped axis are joined, outermost first."""
    points: dict[int, str] = {}
    if source is not None:
        number_format = source.findtext(".//{*}formatCode", "")
        for point in source.iter("{*}pt"):
            index = integer(point.get("idx"), 0)
            value = _shown(point.findtext("{*}v", ""), number_format)
            points[index] = tidy(f"{value} {points.get(index, '')}")
    return points


def _shown(value: str, number_format: str) -> str:
    """Format a cached number as a date or percentage if its format says so, without float noise."""
    if not number_format:
        return value
    try:
        number = Decimal(f"{float(value):.15g}")
        if "yy" in number_format.lower() or "mmm" in number_format.lower():
            return (_SPREADSHEET_EPOCH + timedelta(days=float(number))).date().isoformat()
        return f"{(number * 100).normalize():f}%" if number_format.endswith("%") else f"{number:f}"
    except (ValueError, ArithmeticError):
        return value
