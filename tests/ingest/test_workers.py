"""Whatever a reader does, it fails that file alone."""

import psutil
import pytest
from support.folders import age, found, kinds, open_book, reasons, write
from support.pdfs import PROSE, Sheet, photograph, text_pdf

from sourcebook.readers import ReadOptions, ocr, read
from sourcebook.readers.positioned_text import PageText


def test_each_misbehaviour_fails_one_file_with_its_reason(plug_in, store, docs, capfd):
    expected = {
        "segfault.odd": "crashed (Segmentation fault)",
        "eat.odd": "SOURCEBOOK_PARSE_MEMORY_MB",
        "raise.odd": "ValueError: cannot make sense of it",
        "exit.odd": "SystemExit",
        "surrogate.odd": "UnicodeEncodeError",
        "lost.gone": "no_such_module",
    }
    write(docs, {name: f"{name.partition('.')[0]} it" for name in [*expected, "print.odd", "well.odd"]})
    children = psutil.Process().children()
    with open_book(store, threads=2, parse_memory_mb=200) as book:
        report = book.add(docs)
    failed = reasons(report.failed, docs)
    assert report.added == ["docs/print.odd", "docs/well.odd"]
    assert {name: cause for name, cause in expected.items() if cause in failed[name]} == expected
    assert capfd.readouterr() == ("", "")
    assert psutil.Process().children() == children


def test_a_hang_is_not_waited_for_again_until_the_file_or_the_limit_changes(plug_in, store, docs, parsed):
    write(docs, {"hang.odd": "hang", "slow.odd": "slow pages", "well.odd": "well"})
    age()
    with open_book(store, parse_timeout=1, threads=2) as book:
        report = book.add(docs)
        assert report.added == ["docs/slow.odd", "docs/well.odd"]
        assert "SOURCEBOOK_PARSE_TIMEOUT" in reasons(report.failed, docs)["hang.odd"]
        assert (book.sync().failed, parsed.count(b"hang")) == (report.failed, 1)
    with open_book(store, parse_timeout=0.1) as book:
        assert (len(book.sync().failed), parsed.count(b"hang")) == (1, 2)
    with open_book(store) as book:
        write(docs, {"hang.odd": "mended"})
        assert book.sync().added == ["docs/hang.odd"]


def test_ocr_restarts_the_time_limit_after_each_page(monkeypatch, tmp_path):
    monkeypatch.setattr(ocr, "obstacle", lambda options: None)
    monkeypatch.setattr(
        ocr, "read_picture", lambda picture, number, scale: (PageText(number, 1, 1, []), None)
    )
    picture = photograph(text_pdf(PROSE))
    picture.save(tmp_path / "a.tiff", save_all=True, append_images=[picture])
    pdf = Sheet().picture(picture).turn_page().text(100, PROSE[:80]).turn_page().picture(picture).data()
    for data, kind in ((pdf, "pdf"), ((tmp_path / "a.tiff").read_bytes(), "tiff")):
        calls = []
        read(data, kind, ReadOptions(on_slow_page=lambda calls=calls: calls.append(1)))
        assert len(calls) == 2


def test_a_scan_is_a_gap_until_ocr_is_there_and_stays_read_afterwards(store, docs, parsed):
    pytest.importorskip("rapidocr")
    scan = photograph(Sheet().text(200, "The boiler is drained in October.", size=16).data())
    write(
        docs, {"mixed.pdf": Sheet().text(100, PROSE[:80]).turn_page().picture(scan).data(), "a.txt": "alpha"}
    )
    with open_book(store, ocr=False) as book:
        [gap] = book.add(docs).gaps
        assert (gap.kind, gap.source) == ("unread", str(docs / "mixed.pdf"))
        assert gap.message.startswith("Page 2 not read") and "SOURCEBOOK_OCR" in gap.message
        assert kinds(book.search("boiler").gaps) == ["unread"]
        assert found(book, "pumps") == ["docs/mixed.pdf"]
    with open_book(store) as book:
        report = book.sync()
        assert (report.updated, report.gaps) == (["docs/mixed.pdf"], [])
    with open_book(store, ocr=False) as book:
        book.sync()
        assert book.search("boiler", mode="lexical").items[0].page == 2
    assert len(parsed) == 3
