"""Checks that a file is an image that can be shown to a model."""

import re
from pathlib import PurePath

from sourcebook.errors import ReadError, TooLargeError, UnsupportedFormatError

MAX_IMAGE_MB = 5
SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")

_SIGNATURE = re.compile(
    rb"(?s)(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)|(?P<bmp>BM)"
)


def media_type(name: str, data: bytes) -> str:
    """Detect the type from the bytes, since a model's API refuses a JPEG that is called a PNG."""
    if PurePath(name).suffix.lower() not in SUFFIXES:
        raise UnsupportedFormatError(f"{name} is not a supported image. Use: {', '.join(SUFFIXES)}.")
    if len(data) > MAX_IMAGE_MB * 2**20:
        raise TooLargeError(f"{name} is over {MAX_IMAGE_MB} MB, more than a model takes. Scale it down.")
    match = _SIGNATURE.match(data)
    if match is None:
        raise ReadError(f"{name} does not hold an image. Save it again.")
    return f"image/{match.lastgroup}"
