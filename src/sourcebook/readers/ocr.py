"""Recognises the text in pictures with RapidOCR, whose models ship in its package."""

import math
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple
from unicodedata import east_asian_width

from sourcebook.errors import ModelError, install_command
from sourcebook.readers.base import ReadOptions

if TYPE_CHECKING:
    from PIL.Image import Image

    from sourcebook.readers.positioned_text import PageText, TextRun


MAX_SIDE = 2400
"""Letters are read from a picture of at most this many pixels a side, about 220 dpi for a page."""

DETECTION_SIDE = 1280
"""Lines are found in a smaller copy, since that step decides the peak memory."""

MIN_CONFIDENCE = 0.5
MIN_LETTERS = 3
"""Fewer than this are shapes that happen to look like letters."""

LEGIBLE = 0.8
SPARSE = 1.1
DOUBTFUL_SHARE = 0.3
SURE = 0.9
INK_CONTRAST = 40
INK_SHARE = 0.0002
RULED = 0.7
TYPE_SHARE = 0.8
"""The type size, as a share of the height of the box that OCR draws around a line."""

LARGER_TYPE = 1.4
LONG_LINE = 15
TILTS = sorted((step / 400 for step in range(-20, 21)), key=abs)

NOTHING_FOUND = "OCR found no text in this picture. If it holds some, add a sharper scan or a transcript."
PARTLY_LEGIBLE = (
    "Much of this picture's text is blurred, or in a script that OCR does not know. "
    "Add a sharper scan or a copy with a text layer."
)


class _OcrLine(NamedTuple):
    """A line of text, with its corners clockwise from the top left."""

    text: str
    confidence: float
    corners: list[list[float]]

    @property
    def length(self) -> float:
        return math.dist(self.corners[0], self.corners[1])

    @property
    def height(self) -> float:
        return math.dist(self.corners[0], self.corners[3])

    @property
    def is_doubtful(self) -> bool:
        """Whether confidence is low, or the text is short for its box, as in an unknown script."""
        width = sum(2 if east_asian_width(letter) in "WF" else 1 for letter in self.text)
        return self.confidence < LEGIBLE or width * self.height < SPARSE * self.length


def obstacle(options: ReadOptions) -> str | None:
    """Return why OCR is unavailable and how to fix that, or None if it is available."""
    if find_spec("rapidocr") is None:
        return f"This is a picture, and reading its text needs the `ocr` extra: {install_command('ocr')}"
    if not options.ocr:
        return "This is a picture, and OCR is switched off. Set SOURCEBOOK_OCR=true to read its text."
    return None


def has_ink(grey: Any) -> bool:
    """Return whether an array of grey levels shows anything but paper, ruled lines and a few specks."""
    import numpy as np

    ink = np.abs(np.atleast_3d(grey)[..., 0].astype(np.int16) - np.median(grey)) > INK_CONTRAST
    unruled = ink[ink.mean(axis=1) < RULED][:, ink.mean(axis=0) < RULED]
    return bool(unruled.sum() > INK_SHARE * ink.size)


def read_picture(picture: "Image", number: int, scale: float = 1) -> "tuple[PageText, str | None]":
    """Return the text of a picture, whichever way up it is, and the reason if some of it stayed unread.

    Pixels are divided by `scale` to give positions.
    """
    from sourcebook.readers.positioned_text import PageText

    best, turns = _look(picture), 0
    if best and not _is_upright(best):
        sideways = _merit(best, upright=False) > _merit(best)
        for other in (1, 3) if sideways else (2,):
            seen = _look(picture.rotate(90 * other, expand=True))
            if _merit(seen) > _merit(best):
                best, turns = seen, other
            if _is_upright(best):
                break
    width, height = picture.size[:: -1 if turns % 2 else 1]
    legible = [line for line in best if line.confidence >= MIN_CONFIDENCE]
    page = PageText(number, width / scale, height / scale, _runs(legible, scale), turns=turns)
    if sum(len(line.text) for line in legible) < MIN_LETTERS:
        return page, NOTHING_FOUND
    doubtful = sum(line.length for line in best if line.is_doubtful)
    return page, PARTLY_LEGIBLE if doubtful > DOUBTFUL_SHARE * sum(line.length for line in best) else None


def _merit(lines: list[_OcrLine], *, upright: bool = True) -> float:
    """Score an orientation by the letters read with confidence along the picture's width or height."""
    return sum(
        len(line.text) * line.confidence**4 for line in lines if (line.length >= line.height) == upright
    )


def _is_upright(lines: list[_OcrLine]) -> bool:
    return _merit(lines) > SURE**4 * sum(len(line.text) for line in lines)


def _runs(lines: list[_OcrLine], scale: float) -> "list[TextRun]":
    """Convert OCR lines to runs, evening out the tilt and the sizes, which would otherwise split rows."""
    from sourcebook.readers.positioned_text import Style, TextRun

    if not lines:
        return []
    usual = median(line.height for line in lines)
    tilt = _tilt(lines, usual)
    centre = median(x for line in lines for x, _ in line.corners)
    runs = []
    for line in lines:
        xs, ys = zip(*line.corners, strict=True)
        size = TYPE_SHARE * (line.height if line.height > LARGER_TYPE * usual else usual)
        baseline = sum(ys) / 4 - tilt * (sum(xs) / 4 - centre) + 0.3 * size
        padding = min(0.15 * size, line.length / 4)
        left, right = min(xs) + padding, max(xs) - padding
        runs.append(TextRun(line.text, left / scale, right / scale, baseline / scale, Style(size / scale)))
    return runs


def _tilt(lines: list[_OcrLine], height: float) -> float:
    """Return the slope of the long lines, or else the slope that lines up the most words."""
    import numpy as np

    if long := [line for line in lines if line.length > LONG_LINE * line.height]:
        return median((line.corners[1][1] - line.corners[0][1]) / line.length for line in long)
    xs, ys = np.array([line.corners for line in lines]).mean(axis=1).T

    def levelness(slope: float) -> float:
        heights = ys - slope * xs
        return float(np.clip(1 - np.abs(heights[:, None] - heights) / (height / 2), 0, 1).sum())

    return max(TILTS, key=levelness)


def _look(picture: "Image") -> list[_OcrLine]:
    result = _engine()(picture.convert("RGB"))
    if getattr(result, "txts", None) is None:
        return []
    found = zip(result.txts, result.scores, result.boxes.tolist(), strict=True)
    return [_OcrLine(" ".join(text.split()), score, box) for text, score, box in found if text.strip()]


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
        import rapidocr
    except ImportError as error:
        raise ModelError(
            f"OCR cannot start ({error}). Install what is missing, or set SOURCEBOOK_OCR=false."
        ) from error

    onnxruntime.disable_telemetry_events()  # Older Windows builds ignore the variable.
    folder = Path(rapidocr.__file__).parent / "models"
    models = {part: next(folder.glob(f"*_{part.lower()}_*.onnx"), None) for part in ("Det", "Rec")}
    if None in models.values():
        raise ModelError(f"The OCR models are missing from {folder}. Reinstall the rapidocr package.")
    return rapidocr.RapidOCR(
        params={
            **{f"{part}.model_path": str(path) for part, path in models.items()},
            "Global.log_level": "critical",
            "Global.use_cls": False,  # The classifier of upside-down lines garbles upright ones.
            "Det.limit_type": "max",  # The default enlarges a narrow strip to many megapixels.
            "Det.limit_side_len": DETECTION_SIDE,
            "Rec.rec_batch_num": 1,  # A batch of long lines takes hundreds of megabytes.
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # Files are read in parallel already.
            "Global.text_score": 0.0,
            "Global.max_side_len": MAX_SIDE,
        }
    )
