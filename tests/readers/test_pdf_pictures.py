import textwrap
from importlib.util import find_spec

import pytest
from PIL import Image
from support.pdfs import HEIGHT, PROSE, WIDTH, Sheet, all_text, photograph

from sourcebook.readers import ReadOptions, read

needs_ocr = pytest.mark.skipif(find_spec("rapidocr") is None, reason="the ocr extra is not installed")

NOTICE = "The valve opened at 3.2 bar."
LINES = textwrap.wrap(PROSE, 90)
STAMP = ["Received by the records office on 4 April", "Certified as a true copy of the original"]
SCAN = photograph(Sheet().text(60, NOTICE, x=30, size=16).data(), dpi=72)
PICTURE = SCAN.crop((0, 0, 300, 100))


def gaps(sheet):
    return [part.page for part in read(sheet.data(), "pdf", ReadOptions(ocr=False)).unread]


def test_a_scan_with_a_stamp_is_a_gap_without_ocr_even_in_strips():
    assert gaps(Sheet().picture(SCAN).lines(500, STAMP)) == [1]
    sheet = Sheet()
    for top in range(0, int(HEIGHT), 12):
        sheet.picture(SCAN.crop((0, top, WIDTH, top + 12)), (0, top, WIDTH, top + 12))
    assert gaps(sheet.lines(500, STAMP)) == [1]


def test_a_scan_that_has_been_recognised_already_is_no_gap():
    sheet = Sheet().picture(SCAN)
    sheet.canvas.drawString(30, HEIGHT - 60, f"{NOTICE} {NOTICE}", mode=3)
    sheet.canvas.drawString(30, HEIGHT - 300, f"{NOTICE} {NOTICE}", mode=3)
    assert gaps(sheet) == []


def test_a_picture_among_text_is_a_gap_once():
    sheet = Sheet()
    for _ in range(2):
        sheet.lines(200, LINES).picture(PICTURE, (72, 250, 372, 350)).turn_page()
    assert gaps(sheet) == [1]


@pytest.mark.parametrize(
    "box",
    [(72, 20, 272, 110), (72, 300, 132, 360), (0, 0, 20, HEIGHT), (60, 185, 540, 225)],
    ids=["logo", "icon", "border", "background"],
)
def test_decoration_is_no_gap(box):
    assert gaps(Sheet().picture(PICTURE, box).lines(200, LINES)) == []


@needs_ocr
def test_a_scan_is_read_with_its_stamp():
    parsed = read(Sheet().picture(SCAN).lines(500, STAMP).data(), "pdf")
    assert (all_text(parsed), parsed.unread) == (" ".join([NOTICE, *STAMP]), [])


@needs_ocr
def test_a_picture_is_read_in_its_place_and_one_without_text_is_no_gap():
    sheet = Sheet().lines(200, LINES).picture(PICTURE, (72, 250, 372, 350)).text(380, "Figure 1: The test")
    parsed = read(sheet.picture(Image.radial_gradient("L"), (72, 400, 222, 550)).data(), "pdf")
    assert ([block.text for block in parsed.blocks], parsed.unread) == (
        [PROSE, NOTICE, "Figure 1: The test"],
        [],
    )
    assert parsed.blocks[1].location.boxes[0][:2] == pytest.approx((102, 298), abs=5)
