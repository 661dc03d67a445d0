import pytest

from sourcebook.errors import TooLargeError
from sourcebook.readers import ReadOptions
from sourcebook.readers.budget import MAX_DEPTH, MAX_INNER_FILES, MB, Budget
from sourcebook.readers.inner_files import InnerFile, with_inner_files
from sourcebook.text.blocks import Block, Parsed


def inner(name, data):
    return InnerFile(name, len(data), lambda: data)


def test_inner_files_are_located_by_name_and_an_unreadable_one_is_a_gap():
    files = [
        inner("a/stock.csv", b"Part,Count\nBolt,4\n"),
        inner("old.docx", b"junk"),
        inner("b.md", b"# Gate\nShut."),
    ]
    parsed = with_inner_files(Parsed([Block("paragraph", "See attached.")]), files, ReadOptions())
    blocks = [block for block in parsed.blocks if block.kind != "heading"]
    assert [block.location.file for block in blocks] == [None, "a/stock.csv", "b.md"]
    assert [part.reason.partition(":")[0] for part in parsed.unread] == ["old.docx"]


@pytest.mark.parametrize(
    ("count", "size", "options", "limit"),
    [
        (MAX_INNER_FILES + 1, 1, ReadOptions(), "10,000 files"),
        (1, 1, ReadOptions(depth=MAX_DEPTH), "5 levels"),
        (3, 200 * MB, ReadOptions(), "500 MB"),
        (1, 200 * MB, ReadOptions(budget=Budget(500, size=400 * MB)), "500 MB"),
    ],
)
def test_past_a_limit_nothing_is_unpacked(count, size, options, limit):
    files = [InnerFile("a.txt", size, lambda: pytest.fail("unpacked"))] * count
    with pytest.raises(TooLargeError, match=limit):
        with_inner_files(Parsed([]), files, options)
