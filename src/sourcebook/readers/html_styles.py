"""Works out the formatting that changes what an HTML page says, from tags and simple styles.

The result is left on the elements, in attributes that `html_text` and the walker read.
"""

import re
from collections.abc import Iterator

from lxml import etree

from sourcebook.readers import css
from sourcebook.readers.glyphs import shown
from sourcebook.readers.html_pictures import Load
from sourcebook.readers.html_table import first_cell_under
from sourcebook.readers.html_text import BLOCK_TAGS, FORMAT, LABEL, Element, text_of

_TAG_STYLES = {
    **{tag: {"text-decoration": "line-through"} for tag in ("del", "s", "strike")},
    "sup": {"vertical-align": "super"},
    "sub": {"vertical-align": "sub"},
}
_FORMATTED = etree.XPath("//@style/.. | //@face/.. | //@hidden/..")
_TAB_LISTS = etree.XPath("//@role[. = 'tablist']/.. | //div[contains(@class, 'tabbed-labels')]")
_PANELS = etree.XPath("(. | *)/*[@role = 'tabpanel' or contains(@class, 'tabbed-block')]")
# lxml takes no control characters in new text.
_WORD = re.compile(r"[^\s\x00-\x1f\ufffe\uffff]+|(\S|[\x0b\x0c\x1c-\x1f])")


def apply_styles(root: Element, load: Load | None = None) -> None:
    """Note what is struck out, raised, lowered or hidden, spell out symbol fonts, and name tab panels."""
    sheet = css.StyleSheet(_sheets(root, load))
    for element in (
        list(root.iter()) if sheet else dict.fromkeys([*root.iter(*_TAG_STYLES), *_FORMATTED(root)])
    ):
        own = css.declarations(element.get("style", ""))
        face = {"font-family": element.get("face", "")}
        style = face | _TAG_STYLES.get(str(element.tag), {}) | sheet.of(element) | own
        if font := css.symbol_font(style):
            _spell_out(element, font)
        if css.is_struck(style):
            _note(element, "struck", inherited=True)
        if element.tag not in BLOCK_TAGS and (position := css.position(style)) != "baseline":
            _note(element, position)
        if own.get("display") == "none" or "hidden" in element.attrib:
            _hide(element)
    for tabs in _TAB_LISTS(root):
        _name_panels(tabs)


def _sheets(root: Element, load: Load | None) -> Iterator[str]:
    """Yield a page's style sheets, with those that it links to inside its book or saved page."""
    for sheet in root.iter("style", "link"):
        if sheet.get("media") == "print":
            continue
        if sheet.tag == "style":
            yield sheet.text or ""
        elif load and sheet.get("rel", "").lower() == "stylesheet":
            # Only ASCII matters in it, so the encoding does not.
            yield (load(sheet.get("href", "")) or b"").decode("utf-8-sig", "replace")


def _note(element: Element, name: str, *, inherited: bool = False) -> None:
    for one in element.iter() if inherited else [element]:
        one.set(FORMAT, f"{one.get(FORMAT, '')} {name}")
    if inherited and element.tag not in BLOCK_TAGS and next(element.iter(*BLOCK_TAGS), None) is not None:
        element.tag = "div"  # Marks cannot span blocks, so each block inside it is marked by itself.


def _hide(element: Element) -> None:
    """Mark a hidden row, column or note, and drop hidden words. What has a name may be a panel that opens."""
    if element.tag == "tr":
        for cell in [cell for cell in element if text_of(cell)][:1]:
            _note(cell, "hidden")
    elif element.tag in ("col", "th"):
        for cell in first_cell_under(element) if element.tag == "col" else [element]:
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
            css.declarations(child.get("style", ""))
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
