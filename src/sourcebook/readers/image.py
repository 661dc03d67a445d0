"""Pictures of text: scans, photos and screenshots. Each frame of a TIFF is a page."""

import io
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sourcebook.errors import ReadError, TooLargeError
from sourcebook.readers import ocr
from sourcebook.readers.base import ReadOptions, check_pages
from sourcebook.text.blocks import Parsed, Unread

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 50_000_000
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF")


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read a picture by OCR, with boxes in the upright picture's pixels. Without OCR it stays unread."""
    if reason := ocr.obstacle(options):
        return Parsed([], unread=[Unread(reason)])
    import numpy as np

    from sourcebook.readers.pdf.layout import lay_out

    pages, unread, count = [], [], 0
    for count, (picture, scale) in enumerate(frames(data, options), 1):
        page, reason = ocr.read_picture(picture, count, scale)
        pages.append(page)
        options.on_slow_page()
        if reason and ocr.has_ink(np.asarray(picture)):
            unread.append(Unread(reason, count))
    blocks, title = lay_out(pages)
    return Parsed(blocks, title, count, unread)


def frames(
    data: bytes, options: ReadOptions, mode: str = "L", skip: int = 0
) -> "Iterator[tuple[Image, float]]":
    """Return each page, upright and reduced for OCR, with the scale it was reduced by. `mode` is L or RGB."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"):
            file = Image.open(io.BytesIO(data), formats=FORMATS)
            count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
        check_pages(count, options)
        for index in range(skip, count):
            with warnings.catch_warnings(action="ignore"):
                file.seek(index)
                frame = _prepare(file, mode)
            yield frame
    except TooLargeError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_many_pixels() from error
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise ReadError(
            "This picture is damaged, cut short or not an image. Save it again as PNG."
        ) from error


def _prepare(frame: "Image", mode: str) -> "tuple[Image, float]":
    from PIL import Image, ImageOps

    longest = max(frame.size)
    frame.draft(mode, (ocr.MAX_SIDE, ocr.MAX_SIDE))  # A JPEG can be decoded at a fraction of its size.
    if frame.width * frame.height > MAX_PIXELS:
        raise _too_many_pixels()
    if frame.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white.
        frame = frame.convert("I").point(lambda level: level / 256)
    ink = frame.convert(f"{mode}A" if frame.has_transparency_data else mode)
    ink.thumbnail((ocr.MAX_SIDE, ocr.MAX_SIDE))
    ink = ImageOps.exif_transpose(ink)
    paper = Image.new(mode, ink.size, "white")
    paper.paste(ink.convert(mode), mask=ink.getchannel("A") if ink.mode != mode else None)
    return paper, max(paper.size) / longest


def _too_many_pixels() -> TooLargeError:
    return TooLargeError(f"This picture has over {MAX_PIXELS:,} pixels. Save it at a lower resolution.")
