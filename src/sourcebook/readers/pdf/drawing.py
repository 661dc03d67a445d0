"""What a page draws besides text: ruled lines, the lines and bars of charts, and pictures."""

import ctypes
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import compress, repeat
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from sourcebook.readers.pdf.native import address_of, by_address, results
from sourcebook.readers.positioned_text import Drawing, Rule, turned, union
from sourcebook.records import Box

# Distances here are in points.
THICKEST_RULE = 3.5
SHORTEST_RULE = 2
IN_LINE = 1
LEVEL = 0.01
BRIDGED = 2
SMALLEST_PLOT = 20
MIN_BARS = 4
LEAST_SHADED = 8
MAX_BENDS = 30
"""A path with more is a curve, and holds no rules."""

MAX_SHAPES = 10_000
"""A page with more is a map or a technical drawing, and the rest of its shapes are not looked at."""

PALE = 190
"""A filled shape with no darker channel is decoration, such as a watermark drawn as outlines."""

_page_object = by_address(raw.FPDFPage_GetObject)
_form_object = by_address(raw.FPDFFormObj_GetObject)
_object_type = by_address(raw.FPDFPageObj_GetType)
_object_bounds = by_address(raw.FPDFPageObj_GetBounds)
_object_matrix = by_address(raw.FPDFPageObj_GetMatrix)
_fill_colour = by_address(raw.FPDFPageObj_GetFillColor)
_draw_mode = by_address(raw.FPDFPath_GetDrawMode)
_count_segments = by_address(raw.FPDFPath_CountSegments)
_segment = by_address(raw.FPDFPath_GetPathSegment)
_segment_point = by_address(raw.FPDFPathSegment_GetPoint)
_segment_type = by_address(raw.FPDFPathSegment_GetType)
_count_form_objects = by_address(raw.FPDFFormObj_CountObjects)
_image_data = by_address(raw.FPDFImageObj_GetImageDataRaw)


class Picture(NamedTuple):
    box: Box
    checksum: int


class _Fill(NamedTuple):
    box: Box
    colour: tuple[int, ...]


class Shapes:
    """The shapes of a page, with boxes from its top left before any turn. `count` is its number of paths."""

    def __init__(self, source: pdfium.PdfPage) -> None:
        left, bottom, right, top = source.get_bbox()
        self.width, self.height = right - left, top - bottom
        self.pictures: list[Picture] = []
        self.count = 0
        self._lines: list[Box] = []
        self._fills: list[_Fill] = []
        self._curves: list[Box] = []
        self._upright: dict[int, Drawing] = {}
        self._floats, self._float_slots = results("f", 4)
        self._channels, self._channel_slots = results("I", 4)
        self._modes, self._mode_slots = results("i", 2)
        count = raw.FPDFPage_CountObjects(source)
        self._collect(_page_object, address_of(source.raw), count, pdfium.PdfMatrix(1, 0, 0, -1, -left, top))

    def upright(self, turns: int) -> Drawing:
        """Return the drawing on the page given quarter turns clockwise."""
        if turns not in self._upright:
            size = self.width, self.height
            fills = (
                [_Fill(turned(box, turns, *size), colour) for box, colour in self._fills]
                if turns
                else self._fills
            )
            areas = [fill for fill in fills if not _is_thin(fill.box)]
            boxes = [turned(box, turns, *size) for box in self._lines] + _visible_lines(fills, areas)
            across = [Rule((b + d) / 2, a, c) for a, b, c, d in boxes if c - a > d - b]
            down = [Rule((a + c) / 2, b, d) for a, b, c, d in boxes if c - a <= d - b]
            plots = [turned(box, turns, *size) for box in self._curves] + _bars([box for box, _ in areas])
            shading = _shading_edges(areas) if down else []
            self._upright[turns] = Drawing(merged(across, IN_LINE), merged(down, IN_LINE), shading, plots)
        return self._upright[turns]

    def _collect(self, get: Callable[..., int], parent: int, count: int, place: pdfium.PdfMatrix) -> None:
        addresses = list(map(get, repeat(parent), range(count)))
        kinds = list(map(_object_type, addresses))
        drawn = map(raw.FPDF_PAGEOBJ_TEXT.__ne__, kinds)
        for item, kind in compress(zip(addresses, kinds, strict=True), drawn):
            if kind == raw.FPDF_PAGEOBJ_FORM:
                inner = _matrix(item).multiply(place)
                self._collect(_form_object, item, _count_form_objects(item), inner)
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                box = self._bounds(item, place)
                if not self._add_line(box):
                    self.pictures.append(Picture(box, _checksum(item)))
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self.count += 1
                if self.count <= MAX_SHAPES:
                    self._add_path(item, self._bounds(item, place), place)

    def _bounds(self, item: int, place: pdfium.PdfMatrix) -> Box:
        _object_bounds(item, *self._float_slots)
        left, bottom, right, top = self._floats
        return _box(place.on_point(left, bottom), place.on_point(right, top))

    def _add_line(self, box: Box) -> bool:
        """Keep a box if it is a line. Return whether it is that thin."""
        if _is_line(box):
            self._lines.append(box)
        return _is_thin(box)

    def _add_path(self, path: int, box: Box, place: pdfium.PdfMatrix) -> None:
        if _span(box) <= SHORTEST_RULE:
            return
        _draw_mode(path, *self._mode_slots)
        _, stroked = self._modes
        if stroked and self._add_line(box):
            return
        count = _count_segments(path)
        if not stroked and (count in (4, 5) or _is_thin(box)):
            self._fills.append(_Fill(box, self._colour(path)))
        elif _span(box) > SMALLEST_PLOT or count <= 5:
            is_curve = self._add_outlines(path, self._steps(path, count, _matrix(path).multiply(place)))
            if is_curve and _span(box) > SMALLEST_PLOT and (stroked or not _is_pale(self._colour(path))):
                self._curves.append(box)

    def _add_outlines(self, path: int, steps: Iterator[Box | None]) -> bool:
        """Keep a path's rules and boxes. Return whether it is a curve, and not merely a rounded frame."""
        filled, stroked = self._modes
        outlines: list[list[Box]] = []
        bends: list[Box] = []
        for step in steps:
            if step is None:
                outlines.append([])
            elif min(step[2] - step[0], step[3] - step[1]) <= LEVEL * _span(step):
                outlines[-1].append(step)
            elif len(bends) < MAX_BENDS:
                bends.append(step)
            else:
                return True
        straight = [step for outline in outlines for step in outline]
        if stroked:
            self._lines += filter(_is_line, straight)
        if filled and not bends:
            self._fills += [_Fill(union(outline), self._colour(path)) for outline in outlines if outline]
        return 2 * sum(map(_span, bends)) > sum(map(_span, straight))

    def _steps(self, path: int, count: int, place: pdfium.PdfMatrix) -> Iterator[Box | None]:
        """Yield the box of each step of a path, and None where the pen is put down."""
        point_slots = self._float_slots[:2]
        last = None
        for index in range(count):
            segment = _segment(path, index)
            _segment_point(segment, *point_slots)
            point = place.on_point(self._floats[0], self._floats[1])
            drawn = _segment_type(segment) != raw.FPDF_SEGMENT_MOVETO
            yield _box(last, point) if last and drawn else None
            last = point

    def _colour(self, path: int) -> tuple[int, ...]:
        _fill_colour(path, *self._channel_slots)
        return tuple(self._channels)


def _is_pale(colour: tuple[int, ...]) -> bool:
    return 255 - (255 - min(colour[:3])) * colour[3] / 255 > PALE


def _is_thin(box: Box) -> bool:
    return box[2] - box[0] <= THICKEST_RULE or box[3] - box[1] <= THICKEST_RULE


def _is_line(box: Box) -> bool:
    thickness, length = sorted((box[2] - box[0], box[3] - box[1]))
    return thickness <= THICKEST_RULE and length > max(SHORTEST_RULE, 1.5 * thickness)


def _visible_lines(fills: list[_Fill], areas: list[_Fill]) -> list[Box]:
    """Return the filled boxes that are lines, without the strips that only widen a shaded area."""
    shaded: defaultdict[tuple[object, ...], list[Box]] = defaultdict(list)
    for box, colour in areas:
        for axis in (0, 1):
            shaded[colour, axis, round(box[axis]), round(box[axis + 2])].append(box)
    lines = []
    for box, colour in fills:
        if _is_line(box):
            axis = int(box[2] - box[0] < box[3] - box[1])
            alike = shaded.get((colour, axis, round(box[axis]), round(box[axis + 2])), [])
            gaps = (max(other[1 - axis] - box[3 - axis], box[1 - axis] - other[3 - axis]) for other in alike)
            lines += [box] * all(gap > (THICKEST_RULE if axis else 0) + IN_LINE / 2 for gap in gaps)
    return lines


def _shading_edges(areas: list[_Fill]) -> list[Rule]:
    """Return where a shade begins and ends down the page. A shaded row often has no rules of its own."""
    tops, bottoms = ({(colour, round(box[side])) for box, colour in areas} for side in (1, 3))
    return [
        Rule(box[side], box[0], box[2])
        for box, colour in areas
        if box[3] - box[1] > LEAST_SHADED and colour[:3] != (255, 255, 255)
        for side, continued in ((1, bottoms), (3, tops))
        if continued.isdisjoint((colour, round(box[side]) + step) for step in (-1, 0, 1))
    ]


def merged(rules: list[Rule], tolerance: float) -> list[Rule]:
    """Join rules that continue or double each other. A border is often drawn cell by cell."""
    levels: list[list[Rule]] = []
    for rule in sorted(rules):
        if not levels or rule.at - levels[-1][0].at > tolerance:
            levels.append([])
        levels[-1].append(rule)
    joined: list[Rule] = []
    for level in levels:
        at = (level[0].at + level[-1].at) / 2
        for _, start, end in sorted(level, key=lambda rule: rule.start):
            if joined and joined[-1].at == at and start <= joined[-1].end + max(BRIDGED, tolerance):
                joined[-1] = Rule(at, joined[-1].start, max(end, joined[-1].end))
            else:
                joined.append(Rule(at, start, end))
    return joined


def _bars(fills: list[Box]) -> list[Box]:
    """Return the extent of each set of equally thick boxes that rise from one line to different lengths."""
    sets: defaultdict[tuple[int, int, int], list[Box]] = defaultdict(list)
    for box in fills:
        sets[0, round(box[0]), round(box[3] - box[1])].append(box)
        sets[3, round(box[3]), round(box[2] - box[0])].append(box)
    return [
        union(boxes)
        for (base, _, _), boxes in sets.items()
        if len({round(box[base - 2]) for box in boxes}) >= max(MIN_BARS, 0.6 * len(boxes))
    ]


def _box(one: tuple[float, float], other: tuple[float, float]) -> Box:
    left, right = (one[0], other[0]) if one[0] < other[0] else (other[0], one[0])
    return (left, one[1], right, other[1]) if one[1] < other[1] else (left, other[1], right, one[1])


def _span(box: Box) -> float:
    return max(box[2] - box[0], box[3] - box[1])


def _matrix(item: int) -> pdfium.PdfMatrix:
    _object_matrix(item, ctypes.addressof(matrix := raw.FS_MATRIX()))
    return pdfium.PdfMatrix.from_raw(matrix)


def _checksum(image: int) -> int:
    buffer = ctypes.create_string_buffer(_image_data(image, None, 0))
    _image_data(image, buffer, len(buffer))
    return zlib.crc32(buffer)
