"""Turns pages of positioned text, from a PDF's text layer or from OCR, into blocks."""

from collections.abc import Sequence
from dataclasses import replace

from sourcebook.readers.pdf import right_to_left
from sourcebook.readers.pdf.captions import caption_tables
from sourcebook.readers.pdf.charts import is_chart
from sourcebook.readers.pdf.contents import contents_span
from sourcebook.readers.pdf.document import Bookmark
from sourcebook.readers.pdf.headings import mark_headings
from sourcebook.readers.pdf.hyphens import dehyphenator
from sourcebook.readers.pdf.outline import apply_outline
from sourcebook.readers.pdf.paragraphs import Frame, join_columns, paragraphs
from sourcebook.readers.pdf.reading_order import regions
from sourcebook.readers.pdf.ruled_tables import take_ruled_tables
from sourcebook.readers.pdf.running_text import take_running
from sourcebook.readers.pdf.spelling import with_struck_marks
from sourcebook.readers.pdf.table_cells import build_table
from sourcebook.readers.pdf.tables import table_spans
from sourcebook.readers.pdf.tight_rows import part_tight_rows
from sourcebook.readers.pdf.title import choose_title, filing_title
from sourcebook.readers.positioned_text import (
    DraftBlock,
    PageLine,
    PageText,
    Style,
    TextRun,
    body_style,
    group_lines,
    text_size,
    turned,
    union,
)
from sourcebook.records import Box, Location
from sourcebook.text.blocks import Block
from sourcebook.text.tables import Row

_INSET = "\ufffc"


def lay_out(
    pages: list[PageText], bookmarks: Sequence[Bookmark] = (), title: str = ""
) -> tuple[list[Block], str]:
    """Return the blocks of the pages in reading order, and the title, given the one in the metadata.

    Every run is in some block, except the repeats of running text.
    """
    body = body_style(pages)
    lines = [group_lines(page.runs) for page in pages]
    sizes = {page.number: text_size(page) or body.size for page in pages}
    filing = filing_title(next(([line.text for line in own] for own in lines if own), []))
    running = take_running(pages, lines, body)
    drafts: list[DraftBlock] = []
    after_contents = False
    for page, own, kept in zip(pages, lines, running, strict=True):
        found = _page_drafts(
            page, own, replace(body, size=max(body.size, sizes[page.number])), after_contents
        )
        after_contents = bool(found) and found[-1].kind == "contents"
        drafts += [draft for draft in kept if draft.box[1] < page.height / 4]
        drafts += found
        drafts += [DraftBlock("paragraph", text, page.number, box) for text, box in page.entries]
        drafts += [DraftBlock("paragraph", text, page.number, box, running=True) for text, box in page.asides]
        drafts += [draft for draft in kept if draft.box[1] >= page.height / 4]
    _settle_text(drafts)
    drafts = apply_outline(drafts, list(bookmarks))
    if filing:  # The cover of a filing is a form, whose bold lines are not headings.
        for draft in _first_page(drafts):
            draft.style = None
    drafts = mark_headings(drafts, body, sizes)
    title = filing or choose_title(title, _first_page(drafts), body)
    by_number = {page.number: page for page in pages}
    return [_block(draft, by_number[draft.page]) for draft in caption_tables(drafts)], title


def _first_page(drafts: list[DraftBlock]) -> list[DraftBlock]:
    return [draft for draft in drafts if draft.page == drafts[0].page]


def _page_drafts(
    page: PageText, lines: list[PageLine], body: Style, after_contents: bool
) -> list[DraftBlock]:
    drafts: list[DraftBlock] = []
    for region in regions(_with_insets(page, lines, body)):
        insets = [run for line in region for run in line.runs if run.inset]
        if insets:
            region = group_lines(run for line in region for run in line.parts if not run.inset)
        found = []
        if region:
            frame = Frame.of(region, page.number, body, page.drawing)
            found = _region_drafts(region, frame, after_contents or page.has_leaders)
        for run in insets:
            at = next((at for at, draft in enumerate(found) if draft.box[1] > run.baseline), len(found))
            found[at:at] = run.inset
        join_columns(drafts, found)
    return drafts


def _with_insets(page: PageText, lines: list[PageLine], body: Style) -> list[PageLine]:
    """Lay out ruled tables and pictures by themselves, and leave a run in the place of each.

    Text that flows around them is then not read into them.
    """
    runs, tables = take_ruled_tables(page, [run for line in lines for run in line.parts])
    insets = [[table] for table in tables]
    for seen in page.pictures:
        insets.append(
            _page_drafts(PageText(page.number, page.width, page.height, seen), group_lines(seen), body, False)
        )
    if not insets:
        return lines
    for inset in insets:
        left, top, right, _ = union(draft.box for draft in inset)
        runs.append(TextRun(_INSET, left, right, top, body, inset=tuple(inset)))
    return group_lines(runs)


def _region_drafts(lines: list[PageLine], frame: Frame, expect_contents: bool) -> list[DraftBlock]:
    drafts: list[DraftBlock] = []
    while span := contents_span(lines, expected=expect_contents):
        listed = lines[span[0] : span[1]]
        text = "\n".join(line.text for line in listed)
        drafts += _text_and_tables(lines[: span[0]], frame)
        drafts.append(DraftBlock("contents", text, frame.page, union(line.box for line in listed)))
        lines = lines[span[1] :]
    return drafts + _text_and_tables(lines, frame)


def _text_and_tables(lines: list[PageLine], frame: Frame) -> list[DraftBlock]:
    drafts: list[DraftBlock] = []
    lines, done = part_tight_rows(lines), 0
    for start, end in table_spans(lines, frame.drawing.across, code_is_mono=not frame.body.mono):
        table = build_table(lines[start:end], frame.page, frame.drawing.across)
        if not is_chart(table, frame.drawing):
            drafts += [*paragraphs(lines[done:start], frame), table]
            done = end
    return drafts + paragraphs(lines[done:], frame)


def _settle_text(drafts: list[DraftBlock]) -> None:
    """Write the marks and hyphens that depend on more than one line, and order right-to-left columns."""
    cell_lists = [cells for draft in drafts for cells in (draft.header, *(row for row, _ in draft.rows))]
    dehyphenate = dehyphenator(" ".join([*(draft.text for draft in drafts), *map(" ".join, cell_lists)]))
    for draft in drafts:
        draft.text = dehyphenate(with_struck_marks(draft.text))
    for draft in drafts:
        own = [draft.header, *(row for row, _ in draft.rows)]
        if draft.rows and right_to_left.leads(" ".join(map(" ".join, own))):
            for cells in own:
                cells.reverse()
    for cells in cell_lists:
        cells[:] = map(dehyphenate, map(with_struck_marks, cells))
    drafts[:] = [draft for draft in drafts if draft.text.strip() or draft.rows]


def _block(draft: DraftBlock, page: PageText) -> Block:
    def located(*boxes: Box) -> Location:
        shown = (turned(box, page.turns, page.width, page.height) for box in boxes)
        return Location(
            boxes=tuple((round(a, 1), round(b, 1), round(c, 1), round(d, 1)) for a, b, c, d in shown)
        )

    rows = tuple(Row(tuple(cells), located(box)) for cells, box in draft.rows)
    location = located(draft.box, *draft.more_boxes)
    return Block(draft.kind, draft.text, draft.level, draft.page, location, tuple(draft.header), rows)
