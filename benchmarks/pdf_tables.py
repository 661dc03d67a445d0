"""How well tables are read from whole PDFs, on the documents of the ICDAR 2013 table competition.

    python benchmarks/pdf_tables.py FOLDER [NAME ...]

The folder holds each `NAME.pdf` with its ground truth, `NAME-str.xml`. Without names, the documents that
were held out from development are scored.

The measure is the competition's: F1 over the pairs of a filled cell and the next one to its right or below,
compared by their letters and digits, and averaged over documents. A column has one name here, so a true
header of up to four rows may also be matched with its rows joined. The better of two true readings counts.
"""

import argparse
import re
import time
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from lxml import etree

from sourcebook.readers import ReadOptions, pdf

HELD_OUT = """eu-005 eu-013 eu-015 eu-019 eu-021 eu-023 eu-027 us-003 us-005 us-007 us-009 us-017 us-019
    us-021 us-025 us-031a us-033"""
HEADER_ROWS = 4

Links = Counter[tuple[str, str, str]]


class Cell(NamedTuple):
    rows: range
    columns: range
    text: str


def compared(text: str) -> str:
    letters = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())
    return letters or "-" * bool(text.strip())


def links(cells: list[Cell]) -> Links:
    """Count each cell's neighbours. Two cells that meet along several rows or columns count once."""
    owners = {(row, column): cell for cell in cells for row in cell.rows for column in cell.columns}
    found = set()
    for way, side in (("right", 0), ("down", 1)):
        last: dict[int, Cell] = {}
        for place, cell in sorted(owners.items(), key=lambda item: item[0]):
            if last.get(place[side], cell) != cell:
                found.add((way, last[place[side]], cell))
            last[place[side]] = cell
    return Counter((way, one.text, other.text) for way, one, other in found)


def true_tables(path: Path) -> Iterator[list[Cell]]:
    def extent(cell: etree._Element, axis: str) -> range:
        start = cell.attrib[f"start-{axis}"]
        return range(int(start), int(cell.get(f"end-{axis}", start)) + 1)

    for region in etree.parse(path).iter("region"):
        texts = ((cell, compared(cell.findtext("content") or "")) for cell in region.iter("cell"))
        if cells := [Cell(extent(cell, "row"), extent(cell, "col"), text) for cell, text in texts if text]:
            yield cells


def accepted_forms(cells: list[Cell]) -> Iterator[list[Cell]]:
    """Yield a table as it is, and with its upper rows joined, down to its first row of figures."""
    yield cells
    rows = sorted({row for cell in cells for row in cell.rows})
    columns = sorted({column for cell in cells for column in cell.columns})
    for last in rows[:-1][:HEADER_ROWS]:
        values = [c.text for c in cells if last in c.rows for column in c.columns if column != columns[0]]
        figures = sum(text.isdecimal() and not re.fullmatch(r"(19|20)\d\d", text) for text in values)
        if last != rows[0] and figures > len(values) / 2:
            return
        head = sorted((cell for cell in cells if cell.rows.start <= last), key=lambda cell: cell.rows.start)
        names = {column: "".join(c.text for c in head if column in c.columns) for column in columns}
        body = [c._replace(rows=range(max(c.rows.start, last + 1), c.rows.stop)) for c in cells]
        yield [
            Cell(range(last, last + 1), range(at, at + 1), name) for at, name in names.items() if name
        ] + body


def score(found: Links, truth: Path) -> float:
    wanted: Links = Counter()
    for table in true_tables(truth):
        forms = [links(form) for form in accepted_forms(table)]
        wanted += max(forms, key=lambda form: (form & found).total() / (form.total() or 1))
    return 2 * (wanted & found).total() / (wanted.total() + found.total())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=HELD_OUT.split())
    options = parser.parse_args()
    scores, seconds, pages = [], 0.0, 0
    for name in options.names:
        data, started = (options.folder / f"{name}.pdf").read_bytes(), time.process_time()
        parsed = pdf.read(data, ReadOptions(ocr=False))
        spent = time.process_time() - started
        found: Links = Counter()
        for block in parsed.blocks:
            rows = enumerate([block.header, *(row.cells for row in block.rows)])
            texts = ((y, x, compared(text)) for y, row in rows for x, text in enumerate(row))
            found += links([Cell(range(y, y + 1), range(x, x + 1), text) for y, x, text in texts if text])
        truths = options.folder.glob(f"{name.removesuffix('a')}*-str.xml")
        scores.append(max(score(found, truth) for truth in truths))
        seconds, pages = seconds + spent, pages + (parsed.page_count or 0)
        print(f"{name:8} {scores[-1]:.3f}")
    print(f"mean     {mean(scores):.3f}, at {1000 * seconds / pages:.0f} ms of CPU time a page")


if __name__ == "__main__":
    main()
