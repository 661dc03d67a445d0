"""One letter, one deck and one workbook read alike in every format.

`twins/converted.zip` holds the flat files beside it after `soffice --convert-to`, by LibreOffice 7.4.
"""

import io
import struct
from pathlib import Path

import olefile
import pytest
from support.office import unzipped

from sourcebook.readers import ReadOptions, format_of, ocr, read
from sourcebook.readers.properties import properties_of
from sourcebook.text.chunking import chunk_blocks

TWINS = Path(__file__).parent / "twins"
FILES = unzipped((TWINS / "converted.zip").read_bytes()) | {
    f.name: f.read_bytes() for f in TWINS.glob("*.fod?")
}
SHOWN = [
    "The mesh is 40 μm wide.",
    "Allow 10^4 spores in CO2 on the 2nd day.",
    "Tested ✓",
    "سلام",
    "See the [booking form](https://example.org/form).",
    "| Barn | 60 | 210 |",
]
STRUCK = ["Notice is ~~six weeks [struck out]~~ two weeks.", "| Loft | 12 | ~~80 [struck out]~~ 95 |"]


def lines_and_gaps(name, **options):
    parsed = read(FILES[name], format_of(name), ReadOptions(**{"ocr": False} | options))
    return [line for chunk in chunk_blocks(parsed.blocks) for line in chunk.text.split("\n")], parsed.unread


def missing(expected, lines):
    return [line for line in expected if line not in lines]


@pytest.mark.parametrize("kind", ["docx", "doc", "rtf", "odt", "fodt"])
def test_a_letter(kind):
    lines, unread = lines_and_gaps(f"letter.{kind}")
    through_styles = [
        "~~Dogs are welcome [struck out]~~.",
        "Parking is ~~free [struck out]~~ metered, at 2^8 cents and 5 Ω.",
    ]
    structure = [
        "Alder House",
        "## Arrival",
        "1. Sign in.",
        "  - Use ink.",
        "2. Take a badge.",
        "Boxed advice.",
    ]
    notes = ["Footnote: Except holidays.", "Comment (Editor): Check this."]
    assert (
        missing(
            [*SHOWN, *STRUCK, *through_styles, *structure, *notes, "東京に行く。", "The key is at the desk."],
            lines,
        )
        == []
    )
    assert ["picture" in part.reason for part in unread] == [True]


@pytest.mark.parametrize("kind", ["pptx", "odp", "fodp"])
def test_a_deck_has_a_gap_for_its_notice_and_none_for_its_logo(kind):
    lines, unread = lines_and_gaps(f"deck.{kind}")
    assert (
        missing(
            [*SHOWN, *STRUCK, "# Old prices [hidden]", "The loft costs 70 [hidden].", "2. Take a badge."],
            lines,
        )
        == []
    )
    assert [part.page for part in unread] == [4]


def test_a_deck_of_1997_says_what_it_lost():
    lines, unread = lines_and_gaps("deck.ppt")
    assert missing([*SHOWN, "# Slide 3 [hidden]"], lines) == []
    assert [("numbers of its lists" in part.reason, part.page) for part in unread] == [
        (True, None),
        (False, 4),
    ]


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_workbook(kind):
    lines, unread = lines_and_gaps(f"book.{kind}")
    values = {"Mesh": "40 μm | low", "Coil": "Ω | ", "Spores": "10^4 in CO2 | ", "Greeting": "سلام | "}
    values |= {"Notice": "~~six weeks [struck out]~~ two weeks | ", "Loft": "~~80 [struck out]~~ | "}
    values |= {"Owed": "1,200.50 Dr | ", "Owing": "310.00 Cr | ", "Rebate": "7.5% | "}
    values |= {"Item": "Value | Margin [hidden]", "Barn [hidden]": "210 | "}
    rows = [f"| {name} | {value} |" for name, value in values.items()]
    assert missing([*rows, "# Draft [hidden]", "Draft [hidden]", "Comment on B12: Check this."], lines) == []
    assert ["picture" in part.reason for part in unread] == [True]


@pytest.mark.skipif(bool(ocr.obstacle(ReadOptions())), reason="The ocr extra is not installed")
def test_a_picture_of_text_is_read_by_ocr():
    lines, unread = lines_and_gaps("letter.docx", ocr=True)
    assert ("The gate is locked at 19:45." in " ".join(lines), unread) == (True, [])


def test_a_letter_saved_on_a_mac_has_its_author():
    name, data = "\x05SummaryInformation", io.BytesIO(FILES["letter.doc"])
    # Two properties: the code page, which is Mac Roman, and the author.
    section = struct.pack("<6I2I2I4s", 44, 2, 1, 24, 4, 32, 2, 10000, 30, 4, "Zoë".encode("mac_roman"))
    with olefile.OleFileIO(data, write_mode=True) as file:
        old = file.openstream(name).read()
        file.write_stream(name, (old[:48] + section).ljust(len(old), b"\0"))
    assert properties_of(data.getvalue(), "doc", ReadOptions())["author"] == "Zoë"
