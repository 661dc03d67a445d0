import pytest
from support.office import all_text

from sourcebook.errors import ReadError, TooLargeError
from sourcebook.readers import read

FONTS = r"{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}{\f2\fcharset128 Mincho;}{\f3\fcharset2 Symbol;}}"


def rtf(body):
    return rf"{{\rtf1\ansi\ansicpg1252\deff0{FONTS}{{\info{{\title Unseen}}}}{body}}}".encode()


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"Caf\'e9 {\f1 \'e4\'e0} {\f2 \'93\'8c\'8b\'9e}", "Café да 東京"),
        (r"\uc2\u8364??5 \uc0\u-10179\u-8704 \{x\}", "€5 😀{x}"),
        (r"5 \f3 m\f0 g \f3\'b1\plain  2", "5 μg ± 2"),
        (r'3 {\field{\*\fldinst SYMBOL 87 \\f "Symbol" \\s 10}{\fldrslt\f3}}', "3 Ω"),
        (r"{\deleted old }{\revised new} \strike gone\strike0  here", "new ~~gone [struck out]~~ here"),
        (r"{\*\unknown skipped}{\pntext\f3\'b7\tab}Milk\par", "- Milk"),
        ("One\\\nTwo", "One Two"),
    ],
)
def test_text_as_word_wordpad_and_textedit_write_it(body, text):
    assert all_text(read(rtf(body), "rtf")) == text


def test_merged_cells_stand_under_their_headers():
    three = r"\cellx1000\cellx2000\cellx3000\intbl "
    body = (
        rf"\trowd\trhdr{three}Region\cell Q1\cell Q2\cell\row"
        rf"\trowd\clvmgf{three}North\cell 1\cell 2\cell\row"
        r"\trowd\clvmrg\cellx1000\cellx3000\intbl\cell closed\cell\row\pard After\par"
    )
    table, after = read(rtf(body), "doc").blocks
    assert (table.header, after.text) == (("Region", "Q1", "Q2"), "After")
    assert [row.cells for row in table.rows] == [("North", "1", "2"), ("North", "closed", "closed")]


def test_an_embedded_file_is_a_gap_and_damage_is_refused():
    assert "embedded" in read(rtf(r"Text{\object\objemb{\*\objdata 0105}}"), "rtf").unread[0].reason
    with pytest.raises(ReadError, match="cut short"):
        read(rtf("Text")[:-1], "rtf")
    with pytest.raises(TooLargeError):
        read(rtf("{" * 5000), "rtf")
