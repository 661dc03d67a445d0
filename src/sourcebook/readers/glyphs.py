"""The characters that a page shows where a file stores others: in symbol fonts, and as Arabic glyph forms."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from sourcebook.text.marks import Position, Run, marked

# Adobe's Symbol encoding, from 0x20 to 0x7E and from 0xA0 to 0xF2.
_SYMBOL_LOW = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
)
_SYMBOL_HIGH = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪ 〉∫"
_PICTOGRAMS = {
    "wingdings": dict(
        zip(
            "\x28\x2a\x43\x44\x4a\x4b\x4c\x6c\x6d\x6e\x6f\x70\x71\x72\x78\xa1\xa8\xab"
            "\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xef\xf0\xf1\xf2\xf3\xfb\xfc\xfd\xfe",
            "☎✉👍👎☺😐☹●○■☐☐☐☐☒○☐★←→↑↓←→↑↓⇦⇨⇧⇩⬄✗✓☒☑",
            strict=True,
        )
    ),
    "wingdings2": dict(zip("\x4f\x50\x51\x52\x53\x54\xa3", "✗✓☒☑☒☒☐", strict=True)),
    "wingdings3": dict(zip("\x70\x71\x74\x75", "▲▼◀▶", strict=True)),
    "webdings": dict(zip("\x61\x63\x72", "✓☐✗", strict=True)),
}
POSITION_CODES: dict[int | None, Position] = {1: "raised", 2: "lowered"}
"""As Word, Excel and Visio number them. Any other code is the baseline."""

_OTHER_PICTOGRAM = "•"
_PRIVATE_USE = 0xF000
"""Windows stores a symbol font's characters either at their own codes or this much higher."""

_SYMBOL = dict(enumerate(_SYMBOL_LOW, 0x20)) | dict(enumerate(_SYMBOL_HIGH, 0xA0))
_FONTS = {"symbol": _SYMBOL} | {
    font: {code: known.get(chr(code), _OTHER_PICTOGRAM) for code in range(0x21, 0x100)} | {0x20: " "}
    for font, known in _PICTOGRAMS.items()
}
_PRIVATE_SYMBOLS = re.compile("[\uf020-\uf0ff]+")
_ARABIC_FORMS = re.compile("[\ufb50-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]+")


class Font(NamedTuple):
    name: str = ""
    struck: bool = False
    position: Position = "baseline"
    bold: bool = False

    @property
    def changes_meaning(self) -> bool:
        return self.struck or self.position != "baseline" or is_symbol_font(self.name)


def formatted(runs: Iterable[tuple[str, Font]]) -> str:
    """Return the text that a paragraph's or cell's runs show, with its marks."""
    return marked(Run(shown(text, font.name), font.struck, font.position) for text, font in runs)


def position_of(shift: float) -> Position:
    """Return the position of text that is moved up by `shift`."""
    return "raised" if shift > 0 else "lowered" if shift else "baseline"


def with_symbols(text: str, font: str) -> str:
    """Apply a run's second font, in which PowerPoint draws only the private-use characters."""
    return _PRIVATE_SYMBOLS.sub(lambda symbols: shown(symbols[0], font), text)


def is_symbol_font(font: str) -> bool:
    return _family(font) in _FONTS


def shown(text: str, font: str = "") -> str:
    """Return the characters that `text` shows in `font`: `m` in Symbol is `μ`, and a ligature its letters."""
    if font and (table := _FONTS.get(_family(font))):
        return "".join(table.get(ord(c)) or table.get(ord(c) - _PRIVATE_USE, c) for c in text)
    if text.isascii():
        return text
    return _ARABIC_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)


@lru_cache(256)
def _family(font: str) -> str:
    """Return the family in a name such as `ABCDEF+SymbolMT`, `Wingdings-Regular` or `'Wingdings 2'`."""
    return re.sub(r"^\w{6}\+|,.*|[\W_]|(?:mt|regular)$", "", font.lower())
