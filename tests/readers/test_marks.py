import pytest

from sourcebook.readers.glyphs import shown
from sourcebook.text.marks import Run, current, hidden, marked, quoted, struck
from sourcebook.text.sentences import sentences
from sourcebook.text.splitting import split_visible


@pytest.mark.parametrize(
    ("runs", "text", "now"),
    [
        (
            [Run("Pay in "), Run("30 ", True), Run("days ", True), Run("10 days.")],
            "Pay in ~~30 days [struck out]~~ 10 days.",
            "Pay in 10 days.",
        ),
        ([Run("12", True), Run("15 a week")], "~~12 [struck out]~~15 a week", "15 a week"),
        ([Run("It is "), Run("not ", True), Run("free.")], "It is ~~not [struck out]~~ free.", "It is free."),
        (
            [Run("Dogs may enter. "), Run("Cats may not. Birds may.", True)],
            "Dogs may enter. ~~Cats may not [struck out]~~. ~~Birds may [struck out]~~.",
            "Dogs may enter.",
        ),
        ([Run("Add "), Run("-", True), Run("5")], "Add ~~- [struck out]~~5", "Add 5"),
        ([Run("10", True), Run("6", True, "raised")], "~~10^6 [struck out]~~", ""),
        ([Run("1"), Run("st", position="raised"), Run(" CO"), Run("2", position="lowered")], "1st CO2", None),
        ([Run("2"), Run("n+1", position="raised")], "2^(n+1)", None),
        ([Run("101"), Run("2", position="lowered")], "101_2", None),
        ([Run("1", position="raised"), Run("200 units")], "^1 200 units", None),
    ],
)
def test_formatting_becomes_marks_and_struck_words_can_be_taken_out(runs, text, now):
    assert marked(runs) == text
    assert current(text) == (text if now is None else now)


def test_each_struck_sentence_keeps_its_mark_when_quoted_alone():
    assert [current(s) for s in sentences(struck("The fee is 40. It is due in May!"))] == ["", ""]


def test_a_stretch_without_its_opening_starts_with_its_sentence_or_cell():
    assert current("Open daily. The fee is 40 [struck out]. Ask first.") == "Open daily. Ask first."
    assert current("| Courier | 40 a parcel [struck out] | May |") == "| Courier | | May |"


def test_symbol_fonts_and_arabic_forms_give_the_characters_shown():
    assert shown("mW\xb1\xa3\xb3\xb4\uf06d\uf0e5\xf2", "ABCDEF+SymbolMT") == "μΩ±≤≥×μ∑∫"
    assert shown("\uf0fc \xfb", "Wingdings-Regular") == "✓ ✗"
    assert shown("mW", "Segoe UI Symbol") == "mW"
    assert shown("\ufea7\ufefc\ufedd") == "خلال"


@pytest.mark.parametrize("size", range(40, 70, 3))
def test_each_part_of_a_long_sentence_keeps_its_mark(size):
    old = "old " * 30 + "old"
    parts = split_visible(f"Pay {struck(old)} now. Ask first.", size)
    assert " ".join(map(current, parts)).split() == ["Pay", "now.", "Ask", "first."]
    assert " ".join(parts).count("old") == 31
    for mark in (hidden, quoted):
        parts = split_visible(f"{mark(old + '.')} Ask first.", size)
        assert [mark("") in part for part in parts] == ["old" in part for part in parts]
