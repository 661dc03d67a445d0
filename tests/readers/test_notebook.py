import base64
import json

from support.pdfs import photograph, text_pdf

from sourcebook.readers import ReadOptions, read


def notebook(*outputs):
    cells = [
        {"cell_type": "markdown", "source": ["# Rain\n", "Dry under 2 mm."]},
        {"cell_type": "code", "source": "total()", "outputs": outputs},
    ]
    return read(json.dumps({"cells": cells}).encode(), "ipynb", ReadOptions(ocr=False))


def test_cells_and_their_outputs_are_located_by_cell():
    table = "<style scoped>td {}</style><table><tr><th>Day<th>mm<tr><td>Mon<td>12</table>"
    parsed = notebook(
        {"text": ["10%\r100%\n", "\x1b[1mdone\x1b[0m\n"]},
        {"data": {"text/html": table, "text/plain": "Day mm"}},
        {"ename": "KeyError", "evalue": "'x'", "traceback": ["noise"]},
    )
    assert parsed.title == "Rain"
    texts = ["Rain", "Dry under 2 mm.", "total()", "Output:", "100%\ndone", "", "KeyError: 'x'"]
    assert [block.text for block in parsed.blocks] == texts
    (row,) = parsed.blocks[5].rows
    assert (row.cells, row.location.describe()) == (("Mon", "12"), "cell 2")


def test_a_picture_that_may_hold_text_is_a_gap_without_ocr(tmp_path):
    photograph(text_pdf("The gate shuts at four.")).save(tmp_path / "a.png")
    picture = base64.encodebytes((tmp_path / "a.png").read_bytes()).decode()
    (gap,) = notebook({"data": {"image/png": picture, "text/plain": "<Figure>"}}).unread
    assert "picture" in gap.reason
