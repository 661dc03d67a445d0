"""Chooses what a chart plots: figures from a cited table, or else the number of quotations by source."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from sourcebook.core.book import Sourcebook
from sourcebook.records import Answer, Hit
from sourcebook.text.cells import amounts_in
from sourcebook.text.tables import MarkdownRow, Table, find_tables, tables_in
from sourcebook.text.terms import content_terms
from sourcebook.vault.outputs.texts import place_of
from sourcebook.vault.records import VaultRecord

MAX_BARS = 24
NEIGHBOURS = 3
"""How many passages on each side are searched for the rest of a table."""

_PERIOD = regex.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\b(?:Q[1-4]|FY ?\d\d)\b")


class ChartBar(VaultRecord):
    label: str
    value: float
    shown: str
    """The figure as the source writes it."""
    pin: str | None = None


class Chart(VaultRecord):
    title: str
    caption: str
    bars: list[ChartBar]


def chart_of(book: Sourcebook, question: str, answer: Answer) -> Chart:
    """Return the chart for an answer. A table is used if the answer quotes it or the question names it."""
    wanted = content_terms(question)
    hits = answer.closest if answer.status == "uncertain" else answer.citations
    found: list[tuple[tuple[int, bool], Chart]] = []
    for hit in hits:
        for table, pins in _tables(book, hit):
            quoted = [row for row in table.rows if row.text in (hit.quote or "")]
            for title, bars in _series(table, pins, quoted, wanted):
                fit = len(wanted & content_terms(title)), bool(quoted) and answer.status == "answered"
                if any(fit):
                    found.append((fit, _chart(title, bars, hit, {pins[row.passage] for row in quoted})))
    return max(found, key=lambda one: one[0])[1] if found else _quotation_counts(answer)


def _chart(title: str, bars: list[ChartBar], hit: Hit, quoted: set[str]) -> Chart:
    """Build a chart. Of a long table it shows the rows from the quoted passage onwards."""
    start = min(
        next((at for at, bar in enumerate(bars) if bar.pin in quoted), 0), max(len(bars) - MAX_BARS, 0)
    )
    part = f" Only {MAX_BARS} of its rows are shown." * (len(bars) > MAX_BARS)
    return Chart(title=title, caption=f"From {place_of(hit)}.{part}", bars=bars[start : start + MAX_BARS])


def _quotation_counts(answer: Answer) -> Chart:
    titles = {hit.doc_id: hit.title or hit.doc_id for hit in answer.citations}
    counts = Counter(hit.doc_id for hit in answer.citations).most_common(MAX_BARS)
    return Chart(
        title="Quotations by source",
        caption="No cited table has figures to plot." if counts else answer.text,
        bars=[ChartBar(label=titles[doc_id], value=count, shown=str(count)) for doc_id, count in counts],
    )


def _tables(book: Sourcebook, hit: Hit) -> Iterator[tuple[Table[MarkdownRow], list[str]]]:
    """Yield a passage's tables, continued through the neighbouring passages, with those passages' pins."""
    if not tables_in(hit.text):
        return
    around = [passage for passage in book.read(hit.citation, NEIGHBOURS) if passage.headings == hit.headings]
    pins = [passage.pin for passage in around]
    for table in find_tables(passage.text for passage in around):
        complete = tuple(row for row in table.rows if len(row.cells) == len(table.header))
        if any(pins[row.passage] == hit.pin for row in complete):
            yield replace(table, rows=complete), pins


def _series(
    table: Table[MarkdownRow], pins: list[str], quoted: list[MarkdownRow], wanted: set[str]
) -> Iterator[tuple[str, list[ChartBar]]]:
    """Yield each column of figures. Where the columns are periods, a row across them comes first."""
    header, rows = table.header, table.rows
    columns = [at for at in range(len(header)) if _bars([("", r.cells[at], "") for r in rows], len(rows) / 2)]
    periods = [at for at in range(1, len(header)) if _PERIOD.search(header[at])]
    label = next((at for at in range(len(header)) if at not in columns), 0)
    if len(periods) > 1:
        for row in quoted or [row for row in rows if wanted & content_terms(row.cells[label])]:
            if bars := _bars([(header[at], row.cells[at], pins[row.passage]) for at in periods]):
                yield row.cells[label], bars
    for at in columns:
        if at != label:
            yield header[at], _bars([(row.cells[label], row.cells[at], pins[row.passage]) for row in rows])


def _bars(entries: Sequence[tuple[str, str, str]], least: float = 0) -> list[ChartBar]:
    """Turn (label, cell, pin) entries into bars, if at least two cells are figures, all of one kind."""
    amounts = amounts_in(cell for _, cell, _ in entries)
    bars = [
        ChartBar(label=label, value=amounts[cell], shown=cell, pin=pin)
        for label, cell, pin in entries
        if cell in amounts
    ]
    return bars if len(bars) >= max(least, 2) and not all(map(_PERIOD.fullmatch, amounts)) else []
