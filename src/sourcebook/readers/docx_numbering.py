"""Word's styles and its rules for automatic numbers, as a DOCX file states them."""

from collections.abc import Iterator
from dataclasses import replace

from lxml import etree

from sourcebook.readers.list_numbers import LEVELS, Level, NumberedList
from sourcebook.readers.office_package import attribute, integer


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
        return (numbered.next_label(depth), depth) if depth in numbered.levels else None


def _lists(root: etree._Element) -> dict[str, NumberedList]:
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
        lists[attribute(instance, "numId") or ""] = NumberedList(levels, counts.setdefault(key, {}), restarts)
    return lists


def _depth(entry: etree._Element) -> int:
    return min(max(integer(attribute(entry, "ilvl"), 0), 0), LEVELS - 1)


def _level(entry: etree._Element) -> Level:
    return Level(
        start=integer(setting(entry, "start"), 0),
        format=attribute(entry.find(".//{*}numFmt"), "val") or "decimal",
        pattern=setting(entry, "lvlText") or "",
        style=setting(entry, "pStyle"),
        all_decimal=entry.find("{*}isLgl") is not None and setting(entry, "isLgl") not in ("0", "false"),
        restart_after=integer(setting(entry, "lvlRestart"), LEVELS),
    )
