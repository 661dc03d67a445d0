"""Finding lines by pattern, and reading a document whole."""

import re

import pytest
from support.pdfs import text_pdf

from sourcebook.errors import ChangedFileError, InvalidArgumentError, NotFoundError, TooLargeError
from sourcebook.text.limits import LIMITS

GUIDE = """\
---
title: Pump guide
---
# Pumps

Prime the north pump before the first
frost, and see the [status board](https://status.example) or `pumpctl show` for **live** figures.
A seal costs $250.

## Seals

<!-- TODO: check the torque -->
```sh
pumpctl seal --all

  pumpctl   verify
```

### Spare parts

| Part | Bin |
|---|---|
"""
GUIDE += "".join(f"| Gasket {n} | B-{n} |\n" for n in range(120))
GUIDE += "\n## History\n\n" + "".join(f"In year {n} the pump was\nserviced by crew{n}.\n" for n in range(80))
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
CODE = f'import os\n\n\ndef login():\n    user = "ada"\n    token = "{TOKEN}"\n    return user, token\n'
LOG = "".join(f"Entry {n} was filed.{' ok' * 3}\n" + "\n" * (n % 7 == 0) for n in range(200))


@pytest.fixture
def folder(tmp_path):
    files = {
        "guide.md": GUIDE.replace("\n", "\r\n").encode(),
        "code/login.py": CODE.encode(),
        "manual.pdf": text_pdf("The valve is green.", "Fault ERR-4012 means a dry valve."),
        "stock.csv": ("Item,Shelf\n" + "".join(f"Washer {n},S-{n}\n" for n in range(150))).encode(),
    }
    for name, data in files.items():
        (tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "docs" / name).write_bytes(data)
    return tmp_path / "docs"


@pytest.fixture
def pumps(book, folder):
    book.add(folder, embed=False)
    return book


def lines_of(result):
    return [(match.location.line, match.text) for match in result.items]


def expected(pattern, text):
    return [(n, line) for n, line in enumerate(text.splitlines(), 1) if re.search(pattern, line)]


@pytest.mark.parametrize(
    "pattern",
    [r"^\s*pumpctl", "TODO", r"B-\d*7\b", "^$", r"crew\d+\.$", "[^,]*frost", r"\W\Wlive", "x*", "Bin"],
)
def test_a_text_file_gives_the_lines_that_grep_would(pumps, pattern):
    found = pumps.grep(pattern, doc_id="docs/guide.md", limit=1000)
    assert lines_of(found) == expected(pattern, GUIDE)


@pytest.mark.parametrize("pattern", [r"crew\d+", r"Gasket \d+", "Bin", "pumpctl seal"])
def test_the_cited_passage_holds_the_match(pumps, pattern):
    matches = pumps.grep(pattern, limit=1000).items
    assert matches
    for match in matches:
        assert re.search(pattern, match.text)[0] in pumps.read(match.pin)[0].text


@pytest.mark.parametrize(
    ("phrase", "line"), [("the first frost", 6), ("see the status board or pumpctl show for live figures", 7)]
)
def test_a_phrase_is_found_as_a_reader_sees_it(pumps, phrase, line):
    for literal in (True, False):
        assert [match.location.line for match in pumps.grep(phrase, literal=literal).items] == [line]


def test_pdfs_and_sheets_give_pages_and_rows_and_a_header_counts_once(pumps):
    (fault,) = pumps.grep(r"ERR-\d+").items
    assert (fault.citation, fault.page, fault.location.line) == ("docs/manual.pdf#1", 2, None)
    assert len(pumps.get("docs/stock.csv").chunks) > 2
    assert pumps.grep("Shelf").total == 1
    assert [match.location.row for match in pumps.grep("Washer", limit=200).items] == list(range(2, 152))


@pytest.mark.parametrize("overlap", [0, 60])
def test_text_that_was_put_keeps_its_lines_whatever_the_overlap(book, overlap):
    book.put("log", LOG, chunk_size=200, chunk_overlap=overlap)
    assert lines_of(book.grep("filed|ok", limit=1000)) == expected("filed", LOG)
    assert "".join(part.text for part in book.read_document("log")) == LOG.strip()
    assert (
        "".join(part.text for part in book.read_document("log", None, 40, 41)).splitlines()
        == (LOG.splitlines()[39:41])
    )


def test_text_that_repeats_itself_is_not_taken_for_overlap(book):
    book.put("chant", text := " ".join(["All is well."] * 500))
    assert "".join(part.text for part in book.read_document("chant")) == text


def test_a_phrase_is_found_across_the_edge_of_a_chunk(book):
    book.put("cut", "alpha beta gamma delta epsilon zeta", chunk_size=18, chunk_overlap=0)
    book.put("given", chunks=["alpha beta gamma", "delta epsilon"])
    book.put("shared", chunks=["one, and then the gamma delta runs", "and then the gamma delta runs\nout"])
    assert book.grep("gamma delta").counts == {"cut": 1, "given": 1, "shared": 1}


def test_a_redacted_file_keeps_its_secret_and_its_line_numbers(pumps):
    assert pumps.grep(TOKEN[:12]).total == 0
    assert [line for line, _ in lines_of(pumps.grep("token|import", prefix="docs/code/"))] == [1, 6, 7]
    (part,) = pumps.read_document("docs/code/login.py", start_line=6, end_line=6)
    assert part.text.strip().startswith('token = "<REDACTED:')


def test_case_matters_once_there_is_a_capital(pumps):
    def total(pattern, **options):
        return pumps.grep(pattern, **options).total

    assert (total(r"err-\S"), total("Err-"), total("Err-", ignore_case=True)) == (1, 0, 1)
    assert total("err-", ignore_case=False) == 0


def test_text_that_only_looks_like_an_expression_is_found_and_says_so(pumps):
    found = pumps.grep("$250")
    assert (lines_of(found), "plain text" in found.notice) == ([(8, "A seal costs $250.")], True)
    assert pumps.grep("$250", literal=True).notice is None


@pytest.mark.parametrize(
    ("pattern", "message"), [("login(", r"missing \).*literal"), ("a(?=b)", "Lookaround"), ("", "empty")]
)
def test_a_bad_pattern_is_refused_with_its_fault(book, pattern, message):
    with pytest.raises(InvalidArgumentError, match=message):
        book.grep(pattern)


def test_a_pattern_that_would_backtrack_for_ever_ends_and_a_long_line_is_cut_around_its_match(book):
    book.put("long", chunks=["a" * 50_000 + " needle " + "a" * 50_000])
    assert book.grep("(a+)+b").total == 0
    (match,) = book.grep("needle").items
    assert len(match.text) < 410 and "needle" in match.text
    with pytest.raises(TooLargeError):
        book.grep("a" * 5000)


def test_context_gives_no_line_twice(book):
    book.put("list", "a\nb\nhit\nc\nhit\nd\ne\nf")
    first, second = book.grep("hit", context=2).items
    assert (first.before, first.after, second.before, second.after) == (["a", "b"], ["c"], [], ["d", "e"])


def test_pages_follow_each_other_and_limits_are_reported(pumps, monkeypatch):
    whole, paged, offset = pumps.grep("gasket|washer", limit=1000), [], 0
    while offset is not None:
        page = pumps.grep("gasket|washer", offset=offset)
        paged, offset = paged + page.items, page.next_offset
    assert (paged, whole.counts) == (whole.items, {"docs/guide.md": 120, "docs/stock.csv": 150})
    for limit, value in (("grep_matches", 130), ("grep_seconds", 0)):
        monkeypatch.setitem(LIMITS, limit, value)
        cut = pumps.grep("gasket|washer")
        assert (cut.total <= 130, cut.gaps[0].kind) == (True, "truncated")


def test_filters_hide_passages_from_the_context_too(book):
    book.put("a/mixed", chunks=["closed", {"text": "open pump", "metadata": {"team": "ops"}}, "closed pump"])
    book.put("b/other", "pump", metadata={"team": "ops"})
    (match,) = book.grep("pump", prefix="a/", filters={"team": "ops"}, context=3).items
    assert (match.citation, match.before, match.after) == ("a/mixed#1", [], [])
    assert [gap.kind for gap in book.grep("pump", prefix="c/").gaps] == ["not_searched"]


def test_an_edited_file_is_read_again_or_withheld_and_a_new_one_is_named(pumps, folder):
    (folder / "guide.md").write_text("# Pumps\n\nUse the impeller.")
    (folder / "new.md").write_text("Another impeller.")
    read_only = pumps.handle(reread=False)
    withheld = read_only.grep("Gasket")
    assert (withheld.total, {gap.kind for gap in withheld.gaps}) == (0, {"changed_file", "new_file"})
    with pytest.raises(ChangedFileError):
        read_only.read_document("docs/guide.md")
    found = pumps.grep("impeller")
    assert (lines_of(found), [gap.kind for gap in found.gaps]) == ([(3, "Use the impeller.")], ["new_file"])


def test_a_document_is_read_whole_by_section_and_by_lines(pumps):
    def read(*arguments):
        return "".join(part.text for part in pumps.read_document("docs/guide.md", *arguments))

    assert read() == GUIDE
    assert read("seals") == GUIDE[GUIDE.index("## Seals") : GUIDE.index("## History")]
    assert read("Seals > Spare parts") == read("spare") != read("## Seals")
    assert read(None, 7, 8).splitlines() == GUIDE.splitlines()[6:8]
    assert [part.page for part in pumps.read_document("docs/manual.pdf")] == [1, 2]
    with pytest.raises(NotFoundError, match="Its headings are: Pumps; Seals"):
        read("Valves")
    with pytest.raises(NotFoundError, match="has 305 lines"):
        read(None, 999)
    with pytest.raises(InvalidArgumentError, match="no line numbers"):
        pumps.read_document("docs/manual.pdf", start_line=1)
