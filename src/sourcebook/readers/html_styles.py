"""Works out the formatting that changes what an HTML page says, from tags and simple styles.

The result is left on the elements, in attributes that `html_text` and the walker read.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from lxml import etree

from sourcebook.readers.glyphs import is_symbol_font, shown
from sourcebook.readers.html_text import BLOCK_TAGS, FORMAT, LABEL, Element, text_of

_COMMENT_OR_PRINT_RULES = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|@media[^{}]*+\{(?:[^{}]*+\{[^{}]*+\})*+\s*\}")
_SIMPLE_SELECTOR = re.compile(r"\w*[.#][\w-]+")
_TELLING = re.compile(r"(?i)line-through|vertical-align\s*:\s*su[bp]|symbol|w(?:ing|eb)dings")
_POSITIONS = {"super": "raised", "sub": "lowered"}
_TAG_STYLES = {
    **dict.fromkeys(("del", "s", "strike"), "text-decoration: line-through"),
    "sup": "vertical-align: super",
    "sub": "vertical-align: sub",
}
_FORMATTED = etree.XPath("//@style/.. | //@face/.. | //@hidden/..")
_NAMED = etree.XPath("//*[@class or @id]")
_TAB_LISTS = etree.XPath("//@role[. = 'tablist']/.. | //div[contains(@class, 'tabbed-labels')]")
_PANELS = etree.XPath("(. | *)/*[@role = 'tabpanel' or contains(@class, 'tabbed-block')]")
# lxml takes no control characters in new text.
_WORD = re.compile(r"[^\s\x00-\x1f\ufffe\uffff]+|(\S|[\x0b\x0c\x1c-\x1f])")


def apply_styles(root: Element) -> None:
    """Note what is struck out, raised, lowered or hidden, spell out symbol fonts, and name tab panels."""
    rules = _rules(root)
    for element in dict.fromkeys(
        [*root.iter(*_TAG_STYLES), *_FORMATTED(root), *(_NAMED(root) if rules else ())]
    ):
        own = _declarations(element.get("style", ""))
        sheet = (rule for selector in _selectors(element) for rule in rules.get(selector, ()))
        style = _declarations(";".join([_TAG_STYLES.get(str(element.tag), ""), *sheet])) | own
        if is_symbol_font(font := style.get("font-family") or element.get("face", "")):
            _spell_out(element, font)
        if "line-through" in style.get("text-decoration", "") + style.get("text-decoration-line", ""):
            _note(element, "struck", inherited=True)
        if element.tag not in BLOCK_TAGS and style.get("vertical-align") in _POSITIONS:
            _note(element, _POSITIONS[style["vertical-align"]])
        if own.get("display") == "none" or "hidden" in element.attrib:
            _hide(element)
    for tabs in _TAB_LISTS(root):
        _name_panels(tabs)


def _rules(root: Element) -> dict[str, list[str]]:
    """Return the declarations that matter, by selectors such as `.old`, `span.old` and `#old`."""
    rules = defaultdict(list)
    for sheet in root.iter("style"):
        if _TELLING.search(sheet.text or ""):
            for rule in _COMMENT_OR_PRINT_RULES.sub("", sheet.text or "").replace("<!--", "").split("}"):
                selectors, _, declarations = rule.partition("{")
                for selector in map(str.strip, selectors.split(",")) if _TELLING.search(declarations) else ():
                    if _SIMPLE_SELECTOR.fullmatch(selector):
                        rules[selector].append(declarations)
    return rules


def _selectors(element: Element) -> Iterator[str]:
    for name in (*(f".{name}" for name in element.get("class", "").split()), f"#{element.get('id')}"):
        yield from (name, str(element.tag) + name)


def _declarations(style: str) -> dict[str, str]:
    pairs = (part.partition(":") for part in style.lower().replace("!important", "").split(";"))
    return {name.strip(): value.strip() for name, _, value in pairs}


def _note(element: Element, name: str, *, inherited: bool = False) -> None:
    for one in element.iter() if inherited else [element]:
        one.set(FORMAT, f"{one.get(FORMAT, '')} {name}")
    if inherited and element.tag not in BLOCK_TAGS and next(element.iter(*BLOCK_TAGS), None) is not None:
        element.tag = "div"  # Marks cannot span blocks, so each block inside it is marked by itself.


def _hide(element: Element) -> None:
    """Mark a hidden row or note, and drop hidden words. What has a name may be a panel that can be opened."""
    if element.tag == "tr":
        for cell in [cell for cell in element if text_of(cell)][:1]:
            _note(cell, "hidden")
    elif element.tag not in BLOCK_TAGS and "id" not in element.attrib:
        is_wrapper = next(element.iter(*BLOCK_TAGS), None) is not None
        _note(element, "" if is_wrapper else "unseen")
    elif {"id", "class", "role"}.isdisjoint(element.attrib) and element.tag not in ("html", "body"):
        _note(element, "hidden", inherited=True)


def _spell_out(element: Element, font: str) -> None:
    def spelt(text: str | None) -> str:
        return _WORD.sub(lambda word: " " if word[1] else shown(word[0], font), text or "")

    element.text = spelt(element.text)
    for child in element:
        child.tail = spelt(child.tail)
        if "face" not in child.attrib and {"font", "font-family"}.isdisjoint(
            _declarations(child.get("style", ""))
        ):
            _spell_out(child, font)


def _name_panels(tabs: Element) -> None:
    """Move each tab's name to its panel, since the names stand together above all the panels."""
    names = tabs.xpath(".//*[@role = 'tab'] | label")
    panels = [] if (parent := tabs.getparent()) is None else _PANELS(parent)
    if names and len(names) == len(panels):
        for name, panel in zip(names, panels, strict=True):
            panel.set(LABEL, "".join(filter(str.isprintable, text_of(name))))
            name.clear(keep_tail=True)
