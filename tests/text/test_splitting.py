from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcebook.errors import InvalidArgumentError
from sourcebook.text.sentences import sentences
from sourcebook.text.splitting import chunk_slices, chunk_text

PARTS = [
    "word",
    "Dr.",
    "End.",
    "3.5",
    "x" * 70,
    "成语。",
    "，",
    " ",
    " ",
    " ",
    "\n",
    "\r\n\r\n",
    " " * 50,
    "\x1c",
]
TEXTS = st.text() | st.lists(st.sampled_from(PARTS), max_size=80).map("".join)


def visible(text):
    return "".join(text.split())


@pytest.mark.parametrize(
    "expected",
    [
        ["Ask Dr. Lee, e.g. by phone.", "She answers!", "Does she?"],
        ["See Fig. 3 and No. 7.", "Version 2.1 costs $3.50."],
        ["1. Stop the service.", "pg_dump runs next."],
        ["Acme Inc. sells in the U.S. Army shops."],
        ['He said "Stop."', "Then he left."],
        ["今天下雨。", "明天晴！"],
        ["यह घर है।", "वह पेड़ है।"],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


@given(TEXTS)
def test_sentences_hold_all_the_text(text):
    assert visible("".join(sentences(text))) == visible(text)


@settings(max_examples=300)
@given(TEXTS, st.integers(1, 120), st.floats(0, 0.99))
def test_chunks_fit_move_forward_and_cover_the_text(text, size, share):
    overlap = int(size * share)
    spans = [(one.start, one.end) for one in chunk_slices(text, size, overlap)]
    assert chunk_text(text, size, overlap) == [text[start:end] for start, end in spans]
    assert all(0 < end - start <= size for start, end in spans)
    assert all(text[start:end] == text[start:end].strip() for start, end in spans)
    for (start, end), (next_start, next_end) in pairwise(spans):
        assert start < next_start
        assert end < next_end, "a chunk that lies inside the one before adds nothing"
        assert end - next_start <= overlap
    covered = {at for start, end in spans for at in range(start, end)}
    assert all(at in covered or character.isspace() for at, character in enumerate(text))


@given(
    st.lists(st.text("abc", min_size=1, max_size=20), max_size=60), st.integers(20, 90), st.integers(0, 19)
)
def test_a_word_that_fits_is_never_cut(words, size, overlap):
    assert {word for chunk in chunk_text(" ".join(words), size, overlap) for word in chunk.split()} == set(
        words
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_cut_prefers_a_paragraph_then_a_sentence(newline):
    first, second = "One two three. Four five six.", "Seven eight. Nine ten eleven twelve."
    assert chunk_text(first + newline * 2 + second, 50, 0) == [first, second]
    assert all(chunk.endswith(".") for chunk in chunk_text(f"{first} {second}", 40, 0))


def test_neighbours_overlap():
    chunks = chunk_text(" ".join(f"w{number}" for number in range(200)), 100, 20)
    assert len(chunks) > 5
    assert all(after.split()[0] in before.split() for before, after in pairwise(chunks))


@pytest.mark.parametrize(("size", "overlap"), [(0, 0), ("9", 0), (10, 10), (10, -1)])
def test_impossible_sizes_are_refused(size, overlap):
    with pytest.raises(InvalidArgumentError, match=r"chunk_(size|overlap)"):
        chunk_text("text", size, overlap)


def test_overlap_gives_way_to_a_long_word_and_is_never_a_chunk_of_its_own():
    assert chunk_text("one two three " + "x" * 18, 20, 10) == ["one two three", "x" * 18]
    assert chunk_text("one two three" + " " * 40 + "four", 20, 10) == ["one two three", "four"]
