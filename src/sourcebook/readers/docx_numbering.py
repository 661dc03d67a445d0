"""Word's styles and automatic numbers. A file holds only the rules; the numbers are counted here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from lxml import etree

from sourcebook.readers.office_package import attribute, integer

_LEVELS = 9
_LEVEL_NUMBER = re.compile(r"%([1-9])")
_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"),
        strict=True,
    )
)
# A label in letters or Roman numerals grows with its number, which a file may set to anything.
_MAX_SPELLED = 4000


def setting(element: etree._Element | None, path: str) -> str | None:
    """Return the `val` of the element at a path such as `pPr/pStyle`."""
    return None if element is None else attribute(element.find("{*}" + path.replace("/", "/{*}")), "val")


class Styles:
    def __init__(self, root: etree._Element | None) -> None:
        styles = [] if root is None else root.findall("{*}style")
        self._styles = {attribute(style, "styleId") or "": style for style in styles}

    def name(self, paragraph: etree._Element) -> str:
        """Return the style's name in lower case. Built-in names are English in every language of Word."""
        style_id = setting(paragraph, "pPr/pStyle") or ""
        return (setting(self._styles.get(style_id), "name") or style_id).lower()

    def lineage(self, style_id: str | None) -> Iterator[tuple[str, etree._Element]]:
        """Yield a style and those it is based on, with their ids."""
        seen = set()
        while style_id is not None and style_id in self._styles and style_id not in seen:
            seen.add(style_id)
            yield style_id, self._styles[style_id]
            style_id = setting(self._styles[style_id], "basedOn")


@dataclass(frozen=True, slots=True)
class _Level:
    start: int = 1
    format: str = "decimal"
    pattern: str = ""
    style: str | None = None
    all_decimal: bool = False
    restart_after: int = _LEVELS


@dataclass(frozen=True, slots=True)
class _NumberedList:
    """A list. Those of one definition share `counts`, and `restarts` are the levels that it resets."""

    levels: dict[int, _Level]
    counts: dict[int, int]
    restarts: set[int]


class Numbering:
    """Counts list numbers as Word does. It must be given every paragraph once, in order."""

    def __init__(self, root: etree._Element | None, styles: Styles) -> None:
        self._styles = styles
        self._lists = {} if root is None else _lists(root)

    def count(self, paragraph: etree._Element) -> tuple[str, int] | None:
        """Return the paragraph's label (`2.1`, `(a)`, or `-` for a bullet) and depth, if it is in a list."""
        lineage = dict(self._styles.lineage(setting(paragraph, "pPr/pStyle")))
        layers = [paragraph, *lineage.values()]
        list_id = next(filter(None, (setting(layer, "pPr/numPr/numId") for layer in layers)), "")
        numbered = self._lists.get(list_id)
        if numbered is None:
            return None
        stated = next(filter(None, (setting(layer, "pPr/numPr/ilvl") for layer in layers)), None)
        by_style = (
            depth for name in lineage for depth, level in numbered.levels.items() if level.style == name
        )
        depth = integer(stated, next(by_style, 0))
        if depth not in numbered.levels:
            return None
        _advance(numbered, depth)
        return _label(numbered, depth), depth


def _lists(root: etree._Element) -> dict[str, _NumberedList]:
    definitions = {attribute(entry, "abstractNumId"): entry for entry in root.iterfind("{*}abstractNum")}
    by_style = {style: key for key, entry in definitions.items() if (style := setting(entry, "styleLink"))}
    counts: dict[str | None, dict[int, int]] = {}
    lists = {}
    for instance in root.iterfind("{*}num"):
        key = setting(instance, "abstractNumId")
        key = by_style.get(setting(definitions.get(key), "numStyleLink") or "", key)
        if key not in definitions:
            continue
        entries = [*definitions[key].iter("{*}lvl"), *instance.iter("{*}lvl")]
        levels = {_depth(entry): _level(entry) for entry in entries}
        restarts = set()
        for override in instance.iterfind("{*}lvlOverride"):
            if (start := setting(override, "startOverride")) and (depth := _depth(override)) in levels:
                levels[depth] = replace(levels[depth], start=integer(start, 1))
                restarts.add(depth)
        lists[attribute(instance, "numId") or ""] = _NumberedList(
            levels, counts.setdefault(key, {}), restarts
        )
    return lists


def _depth(entry: etree._Element) -> int:
    return min(max(integer(attribute(entry, "ilvl"), 0), 0), _LEVELS - 1)


def _level(entry: etree._Element) -> _Level:
    return _Level(
        start=integer(setting(entry, "start"), 0),
        format=attribute(entry.find(".//{*}numFmt"), "val") or "decimal",
        pattern=setting(entry, "lvlText") or "",
        style=setting(entry, "pStyle"),
        all_decimal=entry.find("{*}isLgl") is not None and setting(entry, "isLgl") not in ("0", "false"),
        restart_after=integer(setting(entry, "lvlRestart"), _LEVELS),
    )


def _advance(numbered: _NumberedList, depth: int) -> None:
    counts = numbered.counts
    for other, level in numbered.levels.items():
        if other <= depth and other in numbered.restarts:
            numbered.restarts.remove(other)
            counts.pop(other, None)
        if other < depth:
            counts.setdefault(other, level.start)
        elif other == depth:
            counts[other] = counts.get(other, level.start - 1) + 1
        elif depth < level.restart_after:
            counts.pop(other, None)


def _label(numbered: _NumberedList, depth: int) -> str:
    own = numbered.levels[depth]
    if own.format == "bullet":
        return "-"

    def number(match: re.Match[str]) -> str:
        index = int(match[1]) - 1
        level = numbered.levels.get(index, _Level())
        return _spell(numbered.counts.get(index, level.start), "decimal" if own.all_decimal else level.format)

    return _LEVEL_NUMBER.sub(number, own.pattern).strip()


def _spell(number: int, style: str) -> str:
    if style in ("none", "bullet"):
        return ""
    if style.endswith(("Letter", "Roman")) and 0 < number < _MAX_SPELLED:
        rounds, letter = divmod(number - 1, 26)
        text = _roman(number) if style.endswith("Roman") else chr(ord("A") + letter) * (rounds + 1)
        return text.lower() if style.startswith("lower") else text
    return f"{number:02}" if style == "decimalZero" else str(number)


def _roman(number: int) -> str:
    text = ""
    for value, numeral in _ROMAN:
        times, number = divmod(number, value)
        text += numeral * times
    return text
