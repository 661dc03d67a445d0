"""Chooses what a chart plots: figures from a table behind the answer, or else its evidence by source."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import regex

from sourcebook.answers.gate.quantities import Quantity, find_quantities
from sourcebook.book import Sourcebook
from sourcebook.records import Answer, Hit
from sourcebook.text.terms import content_terms
from sourcebook.text.units import cells, units
from sourcebook.vault.outputs.texts import place_of
from sourcebook.vault.records import Record

MAX_BARS = 24
NEIGHBOURS = 3
"""Passages on each side that may hold more of a table."""

_BEFORE = regex.compile(r"[^\pL\pN]*")
_AFTER = regex.compile(r"[^\pL\pN]*(?:\pL+[^\pL\pN]*)?")
_PERIOD = regex.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\b(?:Q[1-4]|FY ?\d\d)\b")


class Bar(Record):
    label: str
    value: float
    shown: str
    """The figure as the source writes it."""
    pin: str | None = None


class Chart(Record):
    title: str
    caption: str
    bars: list[Bar]


class _Row(NamedTuple):
    header: tuple[str, ...]
    cells: list[str]
    text: str
    pin: str


def chart_of(book: Sourcebook, question: str, answer: Answer) -> Chart:
    """A table counts if the answer quotes it, or if the question names its figures."""
    wanted = content_terms(question)
    hits = answer.closest if answer.status == "uncertain" else answer.citations
    found: list[tuple[tuple[int, bool], Chart]] = []
    for hit in hits:
        for rows in _tables(book, hit):
            quoted = [row for row in rows if row.text in (hit.quote or "")]
            for title, bars in _series(rows, quoted, wanted):
                fit = len(wanted & content_terms(title)), bool(quoted) and answer.status == "answered"
                if any(fit):
                    found.append((fit, _chart(title, bars, hit, {row.pin for row in quoted})))
    return max(found, key=lambda one: one[0])[1] if found else _evidence(answer)


def _chart(title: str, bars: list[Bar], hit: Hit, quoted: set[str]) -> Chart:
    """Of a long table, the rows from the quoted passage on."""
    start = min(
        next((at for at, bar in enumerate(bars) if bar.pin in quoted), 0), max(len(bars) - MAX_BARS, 0)
    )
    part = f" Only {MAX_BARS} of its rows are shown." * (len(bars) > MAX_BARS)
    return Chart(title=title, caption=f"From {place_of(hit)}.{part}", bars=bars[start : start + MAX_BARS])


def _evidence(answer: Answer) -> Chart:
    titles = {hit.doc_id: hit.title or hit.doc_id for hit in answer.citations}
    counts = Counter(hit.doc_id for hit in answer.citations).most_common(MAX_BARS)
    return Chart(
        title="Quotations by source",
        caption="No cited table has figures to plot." if counts else answer.text,
        bars=[Bar(label=titles[doc_id], value=count, shown=str(count)) for doc_id, count in counts],
    )


def _tables(book: Sourcebook, hit: Hit) -> list[list[_Row]]:
    """The passage's tables, each with the rows that the passages around it hold of it."""
    if not any(_rows(hit)):
        return []
    around = (one for one in book.read(hit.citation, NEIGHBOURS) if one.headings == hit.headings)
    runs = groupby((row for one in around for row in _rows(one)), lambda row: row.header)
    tables = (list(run) for _, run in runs)
    return [rows for rows in tables if any(row.pin == hit.pin for row in rows)]


def _rows(hit: Hit) -> Iterator[_Row]:
    headers: dict[int, tuple[str, ...]] = {}
    for unit in units(hit.text):
        found = cells(unit.text.partition("\n")[0])
        if unit.kind == "header":
            headers[unit.block] = tuple(found)
        elif unit.kind == "row" and len(found) == len(headers.get(unit.block, ())):
            yield _Row(headers[unit.block], found, unit.text, hit.pin)


def _series(rows: list[_Row], quoted: list[_Row], wanted: set[str]) -> Iterator[tuple[str, list[Bar]]]:
    """Each column of figures. Where the columns are periods, a row across them comes first."""
    header = rows[0].header
    columns = [at for at in range(len(header)) if _bars([("", r.cells[at], "") for r in rows], len(rows) / 2)]
    periods = [at for at in range(1, len(header)) if _PERIOD.search(header[at])]
    label = next((at for at in range(len(header)) if at not in columns), 0)
    if len(periods) > 1:
        for row in quoted or [row for row in rows if wanted & content_terms(row.cells[label])]:
            if bars := _bars([(header[at], row.cells[at], row.pin) for at in periods]):
                yield row.cells[label], bars
    for at in columns:
        if at != label:
            yield header[at], _bars([(row.cells[label], row.cells[at], row.pin) for row in rows])


def _bars(entries: Sequence[tuple[str, str, str]], least: float = 0) -> list[Bar]:
    """For (label, cell, pin). Empty unless two or more cells are figures, all of one kind."""
    figures = [(entry, figure) for entry in entries if (figure := _figure(entry[1]))]
    kinds = {figure.measure.dimension for _, figure in figures if figure.measure}
    if len(figures) < max(least, 2) or len(kinds) > 1 or all(figure.is_year for _, figure in figures):
        return []
    unit = next((figure.measure.size for _, figure in figures if figure.measure), 1)
    bars = []
    for (label, cell, pin), figure in figures:
        value = figure.number * figure.scale * (figure.measure.size / unit if figure.measure else 1)
        # Accounts write a loss in parentheses.
        sign = -1 if figure.negative or cell.lstrip("$€£ ").startswith("(") else 1
        bars.append(Bar(label=label, value=sign * float(value), shown=cell, pin=pin))
    return bars


def _figure(cell: str) -> Quantity | None:
    """A cell that is one amount and at most a word for its unit: no range, bound, date or sentence."""
    first = next(iter(find_quantities(cell)), None)
    alone = first and _BEFORE.fullmatch(cell, 0, first.start) and _AFTER.fullmatch(cell, first.end)
    return first if alone else None
