import base64
import io

import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageChops
from support import pdfs
from support.server import failure

RED = "Valve seven opens at dawn."
WHOLE = (0, 0, pdfs.WIDTH, pdfs.HEIGHT)
LAYOUTS = {
    "upright": (0, WHOLE),
    "turned": (90, WHOLE),
    "upside-down": (180, WHOLE),
    "cropped": (0, (50, 300, 400, 700)),
    "turned-and-cropped": (270, (50, 300, 400, 700)),
}


@pytest.fixture(scope="module")
def reader(server):
    """Page 2 of each PDF is black but for `RED`, so the pixels say where a mark belongs."""
    sheet = pdfs.Sheet().text(100, pdfs.PROSE[:90]).turn_page().text(300, "The yard closes at six.")
    sheet.text(312, "Nobody enters alone.").canvas.setFillColorRGB(1, 0, 0)
    sheet.text(312, RED, x=168).canvas.setFillColorRGB(0, 0, 0)
    data, caller = sheet.text(324, "The night porter holds the keys.").data(), server.tenant()
    for name, (rotation, crop) in LAYOUTS.items():
        with pdfium.PdfDocument(data) as document:
            document[1].set_rotation(rotation)
            document[1].set_cropbox(*crop)
            document.save(file := io.BytesIO())
        caller.book.add_bytes(f"{name}.pdf", file.getvalue(), embed=False)
    return caller


def pin_of(caller, doc_id, words="valve"):
    return caller.ok("search", query=words, doc_id=doc_id)["items"][0]["pin"]


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_mark_lies_on_the_quote_and_on_nothing_else(reader, name):
    drawn = reader.ok("view/page", citation=pin_of(reader, f"{name}.pdf"), quote=RED)
    picture = Image.open(io.BytesIO(base64.b64decode(drawn["image"].partition(",")[2])))
    [box] = drawn["boxes"]
    marked = [share * side for share, side in zip(box, picture.size * 2, strict=True)]
    inked = ImageChops.subtract(*picture.split()[:2]).point(lambda level: 255 * (level > 128)).getbbox()
    assert drawn["page"] == 2
    assert marked == pytest.approx(inked, abs=max(picture.size) / 100)


def test_other_pages_are_drawn_unmarked_and_a_missing_one_says_so(reader):
    pin = pin_of(reader, "upright.pdf")
    first, absent = (reader.ok("view/page", citation=pin, quote=RED, page=page) for page in (1, 3))
    assert first["image"] and first["boxes"] == []
    assert absent["image"] is None and "no page 3" in absent["note"]


@pytest.mark.parametrize(
    ("password", "options", "why"),
    [(None, {"redact": True}, "redacted"), ("sesame", {"passwords": ["sesame"]}, "encrypted")],
)
def test_a_page_that_must_stay_hidden_is_not_drawn(caller, password, options, why):
    caller.book.add_bytes("plan.pdf", pdfs.text_pdf(RED, password=password), embed=False, **options)
    drawn = caller.ok("view/page", citation="plan.pdf#0")
    assert drawn["image"] is None and why in drawn["note"]


def test_a_pin_follows_its_text_and_never_shows_other_text(caller):
    caller.ok("put", doc_id="notes", chunks=["Alpha comes first.", "The valve  is\nshut."])
    pin = pin_of(caller, "notes")
    caller.ok("put", doc_id="notes", chunks=["New.", "Alpha comes first.", "The valve  is\nshut."])
    setting = caller.ok("view/passage", citation=pin, quote="valve is shut")
    assert (setting["hit"]["citation"], setting["hit"]["quote"]) == ("notes#2", "valve  is\nshut")
    assert [hit["text"] for hit in setting["before"]] == ["New.", "Alpha comes first."]
    caller.ok("put", doc_id="notes", chunks=["One.", "The valve is open.", "Three."])
    assert failure(caller.post("view/passage", citation=pin)) == (404, "not_found")


@pytest.mark.parametrize(
    ("now", "citation"),
    [
        (["New.", "Call first. The fee\nis 14 a day."], "notes#1"),
        (["Call first. The fee", "is 14 a day."], "notes#0"),
        (["Ask first. The fee is 140 a day."], None),
        (["Ask first. The fee is 14.5 a day."], None),
    ],
)
def test_a_quote_is_followed_when_the_rest_of_its_passage_changed(caller, now, citation):
    caller.ok("put", doc_id="notes", text="Ask first. The fee is 14 a day.")
    pin = pin_of(caller, "notes", "fee")
    caller.ok("put", doc_id="notes", chunks=now)
    setting = caller.post("view/passage", citation=pin, quote="The fee is 14").json()
    assert setting.get("hit", {}).get("citation") == citation
    assert "Since this was cited" in (setting["notice"] if citation else setting["error"]["message"])


def test_the_viewer_reads_a_changed_file_again_or_withholds_it(server, caller, tmp_path):
    (file := tmp_path / "fees.txt").write_text("The valve costs 14. It is brass.")
    caller.book.add(file, embed=False)
    pin = pin_of(caller, "fees.txt")
    file.write_text("The valve costs 300. It is brass.")
    refusal = server.tenant(caller.namespace, read_only=True).post("view/passage", citation=pin)
    assert failure(refusal) == (409, "changed_file") and str(tmp_path) not in refusal.text
    assert "300" in caller.ok("view/passage", citation=pin, quote="It is brass.")["hit"]["text"]
    statuses = [
        caller.ok("resolve", pin=pin, quote=quote)["status"] for quote in ("It is brass.", "costs 14")
    ]
    assert statuses == ["moved", "changed"]


def test_a_quoted_row_is_found_in_its_sheet(caller):
    caller.book.add_bytes("pumps.csv", b"Pump,Bar\nNorth,4\nSouth,7\nEast,9\n", embed=False)
    assert (
        caller.ok("view/passage", citation="pumps.csv", quote="| South | 7 |")["hit"]["location"]["row"] == 3
    )


def test_matches_are_placed_in_characters(caller):
    caller.ok("put", doc_id="notes", text="😀 Both valves shut.")
    assert caller.ok("view/search", query="valve")["matches"] == [[[7, 13]]]
    assert caller.ok("library/telemetry")["query_count"] == 1


def test_a_filter_typed_as_text_matches_the_string_and_the_number(caller):
    for doc_id, version in {"string": "2", "number": 2, "other": "2.0"}.items():
        caller.ok("put", doc_id=doc_id, text="The valve is shut.", metadata={"version": version})
    found = caller.ok("view/search", query="valve", text_filters={"version": "2"})["result"]
    assert {hit["doc_id"] for hit in found["items"]} == {"string", "number"}


def test_no_namespace_sees_the_pages_or_originals_of_another(reader, caller):
    pin = pin_of(reader, "upright.pdf")
    original = reader.post("view/original", doc_id="upright.pdf")
    assert original.content.startswith(b"%PDF") and original.headers["Content-Disposition"] == "attachment"
    assert failure(caller.post("view/original", doc_id="upright.pdf")) == (404, "not_found")
    for operation in ("view/page", "view/passage"):
        assert failure(caller.post(operation, citation=pin)) == (404, "not_found")
