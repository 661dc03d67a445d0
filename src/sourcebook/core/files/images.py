"""Checks that a file is an image that can be shown to a model, and reduces a large one."""

import io
import re
from pathlib import PurePath

from sourcebook.errors import ReadError, TooLargeError, UnsupportedFormatError

MAX_IMAGE_MB = 5
MAX_SHOWN_BYTES = 700_000
"""In Base64 this stays under the 1 MB at which Claude Desktop refuses a result."""
LONGEST_SIDE = 2000
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")

_SIGNATURE = re.compile(
    rb"(?s)(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)|(?P<bmp>BM)"
)


def media_type(name: str, data: bytes) -> str:
    """Detect the type from the bytes, since a model's API refuses a JPEG that is called a PNG."""
    if PurePath(name).suffix.lower() not in SUFFIXES:
        raise UnsupportedFormatError(f"{name} is not a supported image. Use: {', '.join(SUFFIXES)}.")
    if len(data) > MAX_IMAGE_MB * 2**20:
        raise TooLargeError(f"{name} is over {MAX_IMAGE_MB} MB. Scale it down.")
    match = _SIGNATURE.match(data)
    if match is None:
        raise ReadError(f"{name} does not hold an image. Save it again.")
    return f"image/{match.lastgroup}"


def for_a_model(name: str, data: bytes) -> tuple[str, bytes]:
    """Return the media type and the bytes to send: the image itself, or a JPEG that is small enough."""
    kind = media_type(name, data)
    if len(data) <= MAX_SHOWN_BYTES:
        return kind, data
    from PIL import Image, ImageOps

    from sourcebook.readers.image import MAX_PIXELS

    try:
        with Image.open(io.BytesIO(data), formats=[kind.removeprefix("image/").upper()]) as file:
            if file.width * file.height > MAX_PIXELS:
                raise TooLargeError(f"{name} has over {MAX_PIXELS:,} pixels. Scale it down.")
            file.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            ink = ImageOps.exif_transpose(file).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ReadError(f"{name} cannot be decoded ({error}). Save it again.") from error
    picture = Image.alpha_composite(Image.new("RGBA", ink.size, "white"), ink).convert("RGB")
    while True:
        picture.save(reduced := io.BytesIO(), "JPEG", quality=85)
        if reduced.tell() <= MAX_SHOWN_BYTES:
            return "image/jpeg", reduced.getvalue()
        picture = ImageOps.scale(picture, 0.75)
