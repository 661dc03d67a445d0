"""HTML tables that hold data, as opposed to those that lay out a page."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator

from sourcebook.readers.grid import MAX_DATA_CELL_CHARS, Cell, count_header_rows, expand_spans, table_block
from sourcebook.readers.html_text import HEADINGS, Element, marked_text_of, text_of
from sourcebook.records import Location
from sourcebook.text.blocks import Block
from sourcebook.text.inline import visible_text
from sourcebook.text.tables import Row

# The largest spans that browsers honour.
MAX_COLSPAN = 1000
MAX_ROWSPAN = 65534
NAMING_ROWS = 20

_ROWS = "tr | thead/tr | tbody/tr | tfoot/tr | form/tr"


def data_table(table: Element, locate: Callable[[Element], Location]) -> Block | None:
    """Return the table as a block, or None if its content must be read as ordinary text."""
    found: list[Element] = table.xpath(_ROWS)
    reach = _rows_to_end_of_group(found)
    found.sort(key=lambda row: _group(row) == "tfoot")
    # A row without cells of its own still counts towards the spans that cross it.
    cells = [[_cell(cell, reach[row]) for cell in _cells(row)] for row in found]
    marked = _marked_header_rows([row for row, own in zip(found, cells, strict=True) if own])
    if not any(cells) or _is_layout(table, list(filter(None, cells))) or _has_stray_text(table):
        return None
    placed = zip(found, cells, expand_spans(cells), strict=True)
    rows = [Row(tuple(texts), locate(row)) for row, own, texts in placed if own]
    shown = [Row(tuple(map(visible_text, row.cells))) for row in rows]
    caption = " ".join(text_of(element) for element in table.iterchildren("caption"))
    return table_block(rows, marked or count_header_rows(shown, assume=False), caption, locate(table))


def cells_beside_icon(table: Element) -> list[Element]:
    """Return the title and text of a note laid out beside an icon. Other tables give nothing."""
    cells = [cell for row in table.xpath(_ROWS) for cell in _cells(row)]
    has_icon = 1 < len(cells) <= 3 and cells[0].xpath("img and not(normalize-space())")
    return cells[1:] if has_icon and not _has_stray_text(table) else []


def first_cell_under(column: Element) -> Iterator[Element]:
    """Yield the cell that names each column of a `col` element."""
    before = column.xpath("preceding-sibling::col | parent::colgroup/preceding-sibling::colgroup/col")
    first = sum(_span(one, "span", MAX_COLSPAN) for one in before)
    unnamed = set(range(first, first + _span(column, "span", MAX_COLSPAN)))
    for row in itertools.islice(column.xpath("ancestor::table[1]/tr | ancestor::table[1]/*/tr"), NAMING_ROWS):
        at = 0
        for cell in _cells(row):
            width = _span(cell, "colspan", MAX_COLSPAN)
            if at in unnamed and width == 1 and text_of(cell):
                unnamed.remove(at)
                yield cell
            at += width


def _cells(row: Element) -> list[Element]:
    return list(row.iterchildren("td", "th"))


def _group(row: Element) -> str:
    return str(next(row.iterancestors()).tag)


def _span(cell: Element, name: str, limit: int) -> int:
    value = cell.get(name, "").strip()
    return min(int(value[:9]), limit) if value.isdecimal() else 1


def _rows_to_end_of_group(rows: list[Element]) -> dict[Element, int]:
    counters: defaultdict[Element | None, Iterator[int]] = defaultdict(lambda: itertools.count(1))
    return {row: next(counters[row.getparent()]) for row in reversed(rows)}


def _cell(cell: Element, reach: int) -> Cell:
    """Read a cell and its spans. A row span ends with its row group, and zero means the whole group."""
    rows = _span(cell, "rowspan", MAX_ROWSPAN) or MAX_ROWSPAN
    return Cell(marked_text_of(cell), min(rows, reach), _span(cell, "colspan", MAX_COLSPAN))


def _marked_header_rows(rows: list[Element]) -> int:
    count = 0
    for row in rows:
        filled = [cell for cell in _cells(row) if text_of(cell)]
        is_bold = count == 0 and len(filled) > 1 and all(map(_is_bold, filled))
        if not (_group(row) == "thead" or is_bold or all(cell.tag == "th" for cell in filled)):
            break
        count += 1
        if _group(row) == "thead" and row.getnext() is None:
            break
    return count


def _is_bold(cell: Element) -> bool:
    return " ".join(text_of(bold) for bold in cell.iter("b", "strong")) == text_of(cell)


def _is_layout(table: Element, cells: list[list[Cell]]) -> bool:
    if table.get("role") in ("presentation", "none"):
        return True
    if table.xpath("caption | thead | tr/th | */tr/th"):
        return False
    return (
        len(cells) < 2
        or max(map(len, cells)) < 2
        or next(table.iterdescendants("table", "pre", *HEADINGS), None) is not None
        or any(len(visible_text(cell.text)) > MAX_DATA_CELL_CHARS for row in cells for cell in row)
    )


def _has_stray_text(table: Element) -> bool:
    """Return whether any text lies outside the cells, where reading only rows would lose it."""
    frames: list[Element] = [table, *table.xpath(f"thead | tbody | tfoot | form | {_ROWS}")]
    known = set(frames)
    for frame in frames:
        own = ("td", "th") if frame.tag == "tr" else ("caption",) if frame is table else ()
        if (frame.text or "").strip() or any((child.tail or "").strip() for child in frame):
            return True
        if any(child not in known and child.tag not in own and text_of(child) for child in frame):
            return True
    return False
