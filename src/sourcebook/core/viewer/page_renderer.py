"""Draws one page of a PDF or picture, and finds a quote's letters on it. It runs in a worker process."""

import base64
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from sourcebook.core.viewer.letters import Letter, lines_of
from sourcebook.errors import NotFoundError
from sourcebook.ingest.worker import WorkerTask
from sourcebook.readers import image, ocr
from sourcebook.readers.positioned_text import holds
from sourcebook.records import Box

if TYPE_CHECKING:
    from PIL.Image import Image

KINDS = ("pdf", "png", "jpg", "jpeg", "tif", "tiff", "bmp", "webp")
PDF_PIXELS = 1900
"""The longer side: sharp on half of a dense screen."""
_MARGIN = 12
"""Pixels around a block that OCR is shown."""


class QuotePart(NamedTuple):
    """Quoted text, and the boxes of the block that it is from. A table's caption has none."""

    text: str
    boxes: tuple[Box, ...]


class _RenderedPage(NamedTuple):
    picture: "Image"
    scale: float
    """Pixels of the picture for one unit of the stored boxes."""
    letters: list[Letter]


@dataclass(frozen=True, slots=True, kw_only=True)
class PageRendering(WorkerTask[tuple[str, list[Box]]]):
    page: int
    parts: list[QuotePart]

    def perform(self) -> tuple[str, list[Box]]:
        sheet = self._pdf_page() if self.kind == "pdf" else self._frame()
        if sheet is None:
            raise NotFoundError(f"The document has no page {self.page:,}.")
        width, height = sheet.picture.size
        marked = (box for part in self.parts for box in self._marked(sheet, part))
        boxes = [box for box in marked if holds((0, 0, width, height), box)]  # A crop may hide text.
        file = io.BytesIO()
        sheet.picture.save(file, "JPEG", quality=88, subsampling=0)
        return (
            f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}",
            [(a / width, b / height, c / width, d / height) for a, b, c, d in boxes],
        )

    def _marked(self, sheet: _RenderedPage, part: QuotePart) -> list[Box]:
        """Return the quote's lines, or the whole block for a table row or if the letters are not found."""
        blocks = [_mapped(box, lambda x, y: (x * sheet.scale, y * sheet.scale)) for box in part.boxes]
        if part.text.startswith("|"):
            return blocks
        if not blocks:
            return lines_of(part.text.partition("\n|")[0], sheet.letters)
        letters = [letter for block in blocks for letter in sheet.letters if holds(block, letter.box)]
        found = lines_of(part.text, letters)
        if not found and ocr.obstacle(self.options) is None:
            found = lines_of(
                part.text, [seen for block in blocks for seen in _recognised_letters(sheet.picture, block)]
            )
        return found or blocks

    def _frame(self) -> _RenderedPage | None:
        frames = image.frames(self.data, self.options, "RGB", skip=self.page - 1)
        return next((_RenderedPage(picture, scale, []) for picture, scale in frames), None)

    def _pdf_page(self) -> _RenderedPage | None:
        from sourcebook.readers.pdf.document import open_pdf

        with open_pdf(self.data, ()) as document:
            if self.page > len(document):
                return None
            page = document[self.page - 1]
            scale = PDF_PIXELS / max(page.get_size())
            bitmap, layer = page.render(scale=scale), page.get_textpage()
            to_pixels = bitmap.get_posconv(page).to_bitmap  # It knows the page's rotation and crop.
            letters = [
                Letter(layer.get_text_range(at, 1), _mapped(layer.get_charbox(at, loose=True), to_pixels))
                for at in range(layer.count_chars() if self.parts else 0)
            ]
            return _RenderedPage(bitmap.to_pil().convert("RGB"), scale, letters)


def _recognised_letters(picture: "Image", block: Box) -> Iterator[Letter]:
    """Yield a block's letters by OCR, which locates only whole runs, so each run is divided evenly."""
    from sourcebook.readers.positioned_text import turned

    left, top = max(round(block[0]) - _MARGIN, 0), max(round(block[1]) - _MARGIN, 0)
    right, bottom = min(block[2] + _MARGIN, picture.width), min(block[3] + _MARGIN, picture.height)
    page, _ = ocr.read_picture(picture.crop((left, top, right, bottom)), 1)
    for run in page.runs:
        start, above, end, below = run.box
        step = (end - start) / len(run.text)
        for at, character in enumerate(run.text):
            upright = (start + at * step, above, start + (at + 1) * step, below)
            box = turned(upright, page.turns, page.width, page.height)
            yield Letter(character, _mapped(box, lambda x, y: (x + left, y + top)))


def _mapped(box: Box, move: Callable[[float, float], tuple[float, float]]) -> Box:
    (a, b), (c, d) = move(*box[:2]), move(*box[2:])
    return min(a, c), min(b, d), max(a, c), max(b, d)
