"""No request or file is multiplied in the store, and ordinary ones are not taken for such."""

import pytest
from support.folders import ids, open_book, write
from support.office import zipped

from sourcebook.errors import TooLargeError

TEXT = " ".join(f"word{number % 997}" for number in range(24_000))
KEYS = {f"k{number}": 1 for number in range(1300)}
SECTIONS = "".join(f"###### Part {number}\n\nIt runs.\n\n" for number in range(3000))
LONG_HEADINGS = "".join(f"{'#' * level} {'Long ' * 400}\n\n" for level in range(1, 6))


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    with open_book(tmp_path_factory.mktemp("allowance") / "store") as opened:
        yield opened


@pytest.mark.parametrize(
    ("batch", "fix"),
    [
        ([{"text": TEXT, "chunk_overlap": 980}], "Lower chunk_overlap"),
        ([{"text": TEXT, "chunk_overlap": 900}], "Lower chunk_overlap"),
        ([{"text": TEXT[:2000], "chunk_overlap": 990}] * 100, "Lower chunk_overlap"),
        ([{"text": TEXT, "chunk_size": 24}], "chunks are very short"),
        ([{"chunks": ["x"] * 6000}] * 2, "chunks are very short"),
        ([{"text": TEXT, "chunk_size": 100, "title": "Long " * 400}], "repeats the title"),
        ([{"text": TEXT, "metadata": KEYS}], "metadata's keys"),
    ],
)
def test_a_put_that_would_be_multiplied_is_refused_with_its_cause(book, batch, fix):
    with pytest.raises(TooLargeError, match=f"over 10 times its size.*{fix}"):
        book.put_many(one | {"doc_id": f"refused {number}"} for number, one in enumerate(batch))
    assert not book.list("refused").items


@pytest.mark.parametrize(
    "arguments",
    [
        {"text": TEXT, "chunk_size": 200, "chunk_overlap": 100, "metadata": dict.fromkeys("abcdefghij", 1)},
        {"text": TEXT[:200], "chunk_size": 10, "chunk_overlap": 9, "title": "Long " * 400},
    ],
)
def test_generous_overlap_and_any_cut_of_a_short_text_are_taken(book, arguments):
    assert book.put("taken", **arguments).chunks > 20


def test_labels_cannot_multiply_a_stored_document(book):
    book.put("labelled", chunks=["It runs."] * 100)
    with pytest.raises(TooLargeError, match="metadata's keys"):
        book.update("labelled", metadata=KEYS)
    assert book.update("labelled", title="Pumps", version="2").revision == 2


def test_files_that_would_be_multiplied_fail_with_their_cause(tmp_path):
    names = ",".join(f"{'Question' * 30}{number}" for number in range(300))
    files = {
        "bomb.zip": zipped({"a.txt": "It runs.\n\n" * 2_000_000}),
        "headings.md": f"---\ntitle: Pumps\n---\n{LONG_HEADINGS}" + "###### P\n\nx\n\n" * 6000,
        "member.zip": zipped({"long/" * 2000 + "a.csv": "n,m\n" + "1,2\n" * 1000}),
        "sections.md": SECTIONS,
        "wide.csv": "\n".join([names, *[",".join("1" * 300)] * 200]),
    }
    with open_book(tmp_path / "store") as book:
        report = book.add(write(tmp_path / "docs", files), embed=False)
        assert ids(book) == ["docs/sections.md"]
        causes = ("compressed", "long headings", "names of its parts", "column names")
        for problem, cause in zip(report.failed, causes, strict=True):
            assert cause in problem.reason and "SOURCEBOOK_MAX_FILE_GROWTH" in problem.reason
        # A copy is not parsed again, and has labels of its own.
        [problem] = book.add(write(tmp_path / "more", {"copy.md": SECTIONS}), metadata=KEYS).failed
        assert "metadata's keys" in problem.reason


def test_the_setting_admits_a_file_that_the_default_refuses(tmp_path):
    folder = write(tmp_path / "docs", {"a.md": f"# {'Long ' * 400}\n\n" + "## P\n\nx\n\n" * 1500})
    for growth, count in ((50, 0), (100, 1)):
        with open_book(tmp_path / "store", max_file_growth=growth) as book:
            assert len(book.add(folder, embed=False).added) == count
