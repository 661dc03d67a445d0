"""The part of CSS that can change what a page says: lines through text, shifts and symbol fonts."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sourcebook.readers.glyphs import is_symbol_font, position_of
from sourcebook.readers.html_text import Element
from sourcebook.text.marks import Position

MAX_RULES_PER_NAME = 50
LEAST_SHIFT = {"em": 0.2, "ex": 0.4, "%": 20, "pt": 2, "px": 3}
"""A smaller shift only lines up an icon or a badge."""

_COMMENT_OR_MEDIA_RULES = re.compile(
    r"(?s)/\*.*?(?:\*/|\Z)|<!--|@media[^{}]*+\{(?:[^{}]*+\{[^{}]*+\})*+\s*\}"
    r"|@(?:charset|import|namespace)[^;{}]{0,500}+;"
)
_TELLING = re.compile(r"(?i)line-through|vertical-align|relative|symbol|w(?:ing|eb)dings")
_STEP = re.compile(r"(?:\w++|(?=[.#]))(?:[.#][\w-]++)*+")
_NAME = re.compile(r"[.#]?[\w-]+")
_LENGTH = re.compile(r"([-+]?\d*\.?\d+)(em|ex|%|pt|px)")
_POSITIONS: dict[str, Position] = {"super": "raised", "sub": "lowered"}

Declarations = dict[str, str]


class _Rule(NamedTuple):
    order: int
    steps: list[set[str]]
    """The names that the element must have, and then those of its ancestors."""
    declarations: Declarations


class StyleSheet:
    """The rules that matter, if their selectors hold only tags, classes and ids, as `.sale td.old` does."""

    def __init__(self, sources: Iterable[str]) -> None:
        self._rules: defaultdict[str, list[_Rule]] = defaultdict(list)
        text = "".join(_COMMENT_OR_MEDIA_RULES.sub("", one) for one in sources if _TELLING.search(one))
        for order, rule in enumerate(text.split("}")):
            selectors, _, body = rule.partition("{")
            style = declarations(body) if _TELLING.search(body) else {}
            if is_struck(style) or position(style) != "baseline" or symbol_font(style):
                for selector in selectors.split(","):
                    self._add(order, selector.replace(">", " ").split()[::-1], style)

    def _add(self, order: int, steps: list[str], style: Declarations) -> None:
        if steps and all(map(_STEP.fullmatch, steps)):
            names = [_NAME.findall(step) for step in steps]
            if len(alike := self._rules[names[0][-1]]) < MAX_RULES_PER_NAME:
                alike.append(_Rule(order, list(map(set, names)), style))

    def __bool__(self) -> bool:
        return bool(self._rules)

    def of(self, element: Element) -> Declarations:
        """Return what the rules declare for an element. A later rule takes precedence."""
        names = _names(element)
        rules = (rule for name in names for rule in self._rules.get(name, ()) if rule.steps[0] <= names)
        style: Declarations = {}
        for rule in sorted(rules, key=lambda rule: rule.order):
            around = map(_names, element.iterancestors())
            if all(any(map(step.issubset, around)) for step in rule.steps[1:]):
                style |= rule.declarations
        return style


def _names(element: Element) -> set[str]:
    classes = (f".{name}" for name in element.get("class", "").split())
    return {str(element.tag), f"#{element.get('id', '')}", *classes}


def declarations(style: str) -> Declarations:
    pairs = (part.partition(":") for part in style.lower().replace("!important", "").split(";"))
    return {name.strip(): value.strip() for name, _, value in pairs if value}


def is_struck(style: Declarations) -> bool:
    return "line-through" in style.get("text-decoration", "") + style.get("text-decoration-line", "")


def symbol_font(style: Declarations) -> str:
    return font if is_symbol_font(font := style.get("font-family", "")) else ""


def position(style: Declarations) -> Position:
    """Return where inline text stands. Filings and converters shift smaller type by a length."""
    align = style.get("vertical-align", "")
    if align in _POSITIONS or "font-size" not in style:
        return _POSITIONS.get(align, "baseline")
    moved = style if style.get("position") == "relative" else {}
    return position_of(_shift(align) or _shift(moved.get("bottom", "")) or -_shift(moved.get("top", "")))


def _shift(length: str) -> float:
    found = _LENGTH.fullmatch(length)
    return float(found[1]) if found and abs(float(found[1])) >= LEAST_SHIFT[found[2]] else 0
