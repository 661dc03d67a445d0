"""Positioned text on a page. PDFium and OCR both produce it, and layout analysis works on it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from sourcebook.records import Box
from sourcebook.text import marks
from sourcebook.text.blocks import BlockKind

# Distances here and in `pdf` are in ems, multiples of the type size, unless named otherwise.
ASCENT = 0.8
DESCENT = 0.2
SAME_LINE = 0.45
CELL_GAP = 1.15
TOUCHING = 0.25
MARKER_GAP = 3
MARGIN_SHARE = 0.12
MIN_PAGE_LETTERS = 400
SHIFTED = 0.1
SMALLER = 0.9
"""A superscript or subscript is off the baseline by `SHIFTED`, and at most this share of the type size."""

STROKE = "\u0336"
"""Follows each struck-out character until the lines are joined. It is Unicode's combining stroke."""

BULLETS = "•◦▪▫■□●○‣⁃∙·►▶➢➤✓✔❖◆"
CURRENCIES = "$€£¥₹"
NUMBER = re.compile(
    rf"[(\[]?[-–−+~<>]?(?:[A-Z]{{0,2}}[{CURRENCIES}])? ?\(?[-–−]?\.?\d[\d,.]*\)? ?(?:%|x|bps|pts?)?[)\]]?"
    rf"(?: ?\(\w\)| ?\*+|\^[\w,]+)*|[{CURRENCIES}]? ?[-–—]+ ?%?"
)
MARKER = re.compile(rf"[{BULLETS}*–—-]|\(?(?:\d{{1,3}}|[a-zA-Z]|[ivx]{{2,4}})\)|(?:\d{{1,3}}|[a-z])\.")
YEAR = re.compile(r"(?:19|20)\d\d(?: ?\(\w\)|\*+|\^[\w,]+)?")
IDEOGRAPH = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
FOOTNOTE_MARK = re.compile(r"(?:\(\w{1,2}\),? ?)+|[*†‡]+")
_LABEL = re.compile(rf"{MARKER.pattern}|[A-Z\d]+(?:\.\d+)+\.?|[A-Z]\.|[☐☑☒]|(?i:item|note) \d+[A-C]?\.?")
_LETTER_BULLETS = ("o", "n", "§", "Ø", "ü")  # Bullets as symbol fonts encode them.
_SIGN_AFTER = re.compile(r"[%)]+")


@dataclass(frozen=True, slots=True)
class Style:
    size: float
    bold: bool = False
    italic: bool = False
    mono: bool = False


@dataclass(slots=True)
class TextRun:
    """Words on one line with at most a space between them. `order` is its place in the drawing order."""

    text: str
    left: float
    right: float
    baseline: float
    style: Style
    order: int = 0
    pieces: tuple["TextRun", ...] = ()
    """The run cut at its wider spaces, if it has any. They may be the cells of a tightly set table."""
    inset: tuple["DraftBlock", ...] = ()
    """Blocks that are laid out already, such as a ruled table. The run only holds their place."""

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def box(self) -> Box:
        size = self.style.size
        return self.left, self.baseline - ASCENT * size, self.right, self.baseline + DESCENT * size

    @property
    def is_amount(self) -> bool:
        """A figure, or the dash that stands for none. A year names a column, so it is not one."""
        text = self.text.replace(STROKE, "")
        return bool(NUMBER.fullmatch(text)) and text[-1] != "," and not YEAR.fullmatch(text)

    def overlaps(self, left: float, right: float) -> bool:
        return self.left < right and left < self.right


class PageLine:
    """The runs that share a baseline, from left to right. `parts` are the runs before any were joined."""

    __slots__ = ("baseline", "box", "is_row", "left", "parts", "right", "runs", "size", "style", "text")

    def __init__(self, runs: list[TextRun], parts: Sequence[TextRun] = (), *, is_row: bool = False) -> None:
        self.runs, self.parts, self.is_row = runs, parts or runs, is_row
        main = max(runs, key=lambda run: len(run.text))
        self.style = main.style
        if main.style.bold and any(not run.style.bold and run.text[0].isalpha() for run in runs):
            self.style = replace(main.style, bold=False)
        self.size, self.baseline = main.style.size, main.baseline
        self.left, self.right = runs[0].left, max(run.right for run in runs)
        self.box: Box = (self.left, main.box[1], self.right, main.box[3])
        self.text = " ".join(run.text for run in (runs[::-1] if reads_leftward(main.text) else runs))

    @property
    def has_cells(self) -> bool:
        """Whether a gap wider than justified text ever has divides the line, or it is known to be a row."""
        return self.is_row or any(
            after.left - before.right > CELL_GAP * self.size or (before.is_amount and after.is_amount)
            for before, after in pairwise(self.runs)
        )

    @property
    def is_mono(self) -> bool:
        """Whether it is in typewriter type. Chinese and Japanese fonts are fixed-width too, but not code."""
        return all(run.style.mono for run in self.runs) and not IDEOGRAPH.search(self.text)

    def drop(self, above: "PageLine") -> float:
        """Return how far this line's baseline is below another's, in ems."""
        return (self.baseline - above.baseline) / max(self.size, above.size)


class Rule(NamedTuple):
    """A straight line across or down a page: where it lies, and where it starts and ends."""

    at: float
    start: float
    end: float


@dataclass(slots=True)
class Drawing:
    """What a page shows besides text. The rules `across` and `down` are sorted.

    `shading` holds the upper and lower edges of shaded areas, and `plots` the lines and bars of charts.
    """

    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)
    shading: list[Rule] = field(default_factory=list)
    plots: list[Box] = field(default_factory=list)


@dataclass(slots=True)
class PageText:
    """A page turned so that most of its text is upright; `turns` quarter turns clockwise undo that.

    `asides` are runs in any other direction, such as watermarks and axis labels, with their boxes.
    `entries` are what people filled in or typed over the page. `pictures` hold what OCR read in each picture.
    """

    number: int
    width: float
    height: float
    runs: list[TextRun]
    asides: list[tuple[str, Box]] = field(default_factory=list)
    turns: int = 0
    has_leaders: bool = False
    entries: list[tuple[str, Box]] = field(default_factory=list)
    drawing: Drawing = field(default_factory=Drawing)
    recognised: bool = False
    """Whether the text is invisible, as when a scanner has read the page's picture already."""
    pictures: list[list[TextRun]] = field(default_factory=list)

    def in_margin(self, baseline: float) -> bool:
        return not MARGIN_SHARE < baseline / self.height < 1 - MARGIN_SHARE


@dataclass(slots=True)
class DraftBlock:
    """A block during layout analysis. Only one with a `style` can become a heading."""

    kind: BlockKind
    text: str
    page: int
    box: Box
    style: Style | None = None
    level: int = 0
    centred: bool = False
    running: bool = False
    more_boxes: tuple[Box, ...] = ()
    header: list[str] = field(default_factory=list)
    rows: list[tuple[list[str], Box]] = field(default_factory=list)


def union(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def holds(block: Box, box: Box) -> bool:
    """Return whether the middle of `box` is inside `block`."""
    return block[0] <= (box[0] + box[2]) / 2 <= block[2] and block[1] <= (box[1] + box[3]) / 2 <= block[3]


def overlap(one: Box, other: Box) -> float:
    """Return the area that two boxes share."""
    width = min(one[2], other[2]) - max(one[0], other[0])
    return max(width, 0) * max(min(one[3], other[3]) - max(one[1], other[1]), 0)


def area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def turned(box: Box, turns: int, width: float, height: float) -> Box:
    """Return where a box lies after its page, of the given size, is given quarter turns clockwise."""
    for _ in range(turns % 4):
        box, width, height = (height - box[3], box[0], height - box[1], box[2]), height, width
    return box


def reads_leftward(text: str) -> bool:
    return not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > len(text)


def body_style(pages: Iterable[PageText]) -> Style:
    """Return the style of most of the prose. Short runs are mostly table cells, and count little."""
    weights: Counter[Style] = Counter()
    for page in pages:
        for run in page.runs:
            weights[run.style] += len(run.text) ** 2
    return max(weights, key=weights.__getitem__, default=Style(10))


def text_size(page: PageText) -> float | None:
    """Return a page's own body size, if it has enough text to tell. An appendix may differ."""
    enough = sum(len(run.text) for run in page.runs) > MIN_PAGE_LETTERS
    return body_style([page]).size if enough else None


def group_lines(runs: Iterable[TextRun]) -> list[PageLine]:
    """Group runs into lines, from the top down."""
    return [PageLine(_rejoin(level), level) for level in level_runs(runs)]


def level_runs(runs: Iterable[TextRun]) -> list[list[TextRun]]:
    """Return the runs that share each baseline, from left to right."""
    groups: list[list[TextRun]] = []
    baseline = size = 0.0
    for run in sorted(runs, key=lambda run: run.baseline):
        if not groups or run.baseline - baseline > SAME_LINE * min(max(size, run.style.size), 1.5 * size):
            groups.append([])
            size = 0
        if run.style.size > size:
            baseline, size = run.baseline, run.style.size
        groups[-1].append(run)
    return [sorted(group, key=lambda run: run.left) for group in groups]


def _rejoin(runs: list[TextRun]) -> list[TextRun]:
    """Put signs back on their figures, markers on their items, and the pieces of a word together."""
    joined = runs[:1]
    space = _stretched_space(runs)
    for run in runs[1:]:
        last = joined[-1]
        if run.text == last.text and not run.inset and abs(run.left - last.left) < TOUCHING * run.style.size:
            continue  # Drawn twice, for a bold look or a shadow.
        text = _joined_text(last, run, alone=len(runs) == 2)
        if space and abs(run.left - last.right - space) < TOUCHING / 2 * run.style.size:
            text = f"{last.text} {run.text}"
        if text is None or last.inset or run.inset:
            joined.append(run)
            continue
        main = max(run, last, key=lambda part: (part.text[0].isalnum(), len(part.text)))
        right = last.right if _SIGN_AFTER.fullmatch(run.text) else max(last.right, run.right)
        joined[-1] = replace(main, text=text, left=last.left, right=right, pieces=())
    return joined


def _stretched_space(runs: list[TextRun]) -> float | None:
    """Return the width of the spaces in a justified line, if they are so wide that its words came apart."""
    if len(runs) < 4 or sum(run.text[0].islower() for run in runs) < 2:
        return None
    if any(not 0 <= after.order - before.order <= len(before.text) for before, after in pairwise(runs)):
        return None  # Cells are drawn whole, one after another, whereas words are drawn along the line.
    gaps = [after.left - before.right for before, after in pairwise(runs)]
    space, size = median_low(gaps), runs[-1].style.size
    equal = sum(abs(gap - space) < TOUCHING / 2 * size for gap in gaps)
    return space if equal >= 3 and 0 < space < MARKER_GAP * size and not runs[-1].style.mono else None


def _joined_text(last: TextRun, run: TextRun, *, alone: bool) -> str | None:
    """Join two neighbours' texts if they belong together. `alone` means they are the whole line."""
    gap = (run.left - last.right) / max(run.style.size, last.style.size)
    if last.text in CURRENCIES and NUMBER.fullmatch(run.text):
        return last.text + run.text
    if _SIGN_AFTER.fullmatch(run.text) and NUMBER.fullmatch(last.text):
        return last.text + run.text
    if alone and last.text in _LETTER_BULLETS and gap < MARKER_GAP and run.text[0].isupper():
        return f"• {run.text}"
    labels = alone and not run.is_amount and (gap < MARKER_GAP or len(last.text) > 1)
    if last.text in BULLETS or (labels and _LABEL.fullmatch(last.text)):
        return f"{last.text} {run.text}"
    if gap < 2 * TOUCHING and FOOTNOTE_MARK.fullmatch(run.text) and run.baseline < last.baseline:
        return f"{last.text} {run.text}"
    if gap >= TOUCHING or reads_leftward(run.text) or reads_leftward(last.text) or run.text[0] in CURRENCIES:
        return None
    rise = (last.baseline - run.baseline) / last.style.size
    if run.style.size < SMALLER * last.style.size and abs(rise) > SHIFTED and gap > -TOUCHING:
        return last.text + (marks.raised(run.text) if rise > 0 else marks.lowered(run.text, last.text))
    one_word = abs(gap) < TOUCHING / 2 and run.style.size == last.style.size
    return last.text + ("" if one_word else " ") + run.text
