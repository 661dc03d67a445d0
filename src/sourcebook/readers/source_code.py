"""Source code, JSON, YAML and other structured text, kept as it is written."""

import json
import re
import unicodedata
from itertools import groupby

from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.control_codes import without_controls
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed

_JSON_START = re.compile(r'\s*(\[\s*)*(\{\s*"|\[\s*")')
_ESCAPES = re.compile(r"\\\\|(?:\\u[0-9a-fA-F]{4})+")
# Controls, halves of a surrogate pair, and line breaks.
_NOT_TEXT = ("Cc", "Cs", "Zl", "Zp")


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Make a code block of each group of lines between blank lines. The syntax is never checked."""
    source = without_controls(decode(data, options))
    if _JSON_START.match(source):
        source = _ESCAPES.sub(_unescape, source)
    lines = enumerate((line.rstrip() for line in source.split("\n")), 1)
    runs = (list(run) for filled, run in groupby(lines, lambda line: bool(line[1])) if filled)
    return Parsed(
        [Block("code", "\n".join(text for _, text in run), location=Location(line=run[0][0])) for run in runs]
    )


def _unescape(escapes: re.Match[str]) -> str:
    """Decode JSON's escapes of letters outside ASCII, which no search would otherwise find."""
    text: str = json.loads(f'"{escapes[0]}"')
    stays = text.isascii() or any(unicodedata.category(letter) in _NOT_TEXT for letter in text)
    return escapes[0] if stays else text
