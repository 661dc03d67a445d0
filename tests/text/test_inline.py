import pytest

from sourcebook.readers import read
from sourcebook.text.chunking import CHUNK_CHARS, chunk_blocks
from sourcebook.text.inline import code, link, links_in, visible_text, written_span
from sourcebook.text.passages import model_text
from sourcebook.text.redaction import Redactor, redact
from sourcebook.text.sentences import sentences

BOARD = "https://status.example.org/board?team=7"


@pytest.mark.parametrize(
    ("words", "address", "written"),
    [
        (" the board. ", BOARD, f" [the board]({BOARD}). "),
        (
            "Mercury",
            "https://example.org/Mercury_(planet)",
            "[Mercury](https://example.org/Mercury_(planet))",
        ),
        ("form", "my forms/a).pdf", "[form](my%20forms/a%29.pdf)"),
        ("a ] b", BOARD, f"a ] b ({BOARD})"),
        ("above", "#fees", "above"),
        ("open", " JavaScript:go()", "open"),
        ("chart", "data:image/png;base64,AAAA", "chart"),
        ("help@example.org", "mailto:help@example.org", "help@example.org"),
        (BOARD, BOARD, BOARD),
    ],
)
def test_a_link_is_written_only_if_it_leads_somewhere_new(words, address, written):
    assert link(words, address) == written


@pytest.mark.parametrize(
    "text", ["```\nhandlers[name](event)\n`date`\n```", "Use `old' and `new' quotes.", "See [1] (above)."]
)
def test_what_only_looks_like_markup_stays(text):
    assert visible_text(text) == text


def test_code_hides_links_and_may_hold_a_backtick():
    text = f"Call {code('a[i](x)')} or {code('`id`')}."
    assert (visible_text(text), links_in(text)) == ("Call a[i](x) or `id`.", [])


def test_a_visible_slice_is_found_in_the_written_text():
    text = f"Set `a`, then see the [status board]({BOARD}) for outages."
    shown = visible_text(text)
    for words, written in [
        ("board for", f"[status board]({BOARD}) for"),
        ("a, then", "`a`, then"),
        ("out",) * 2,
    ]:
        start = shown.index(words)
        assert text[slice(*written_span(text, start, start + len(words)))] == written


def test_sentences_do_not_end_inside_links_or_code():
    first = f"Read [Fees. Part two]({BOARD}) and run `SELECT ... FROM t`."
    assert sentences(f"{first} Then stop.") == [first, "Then stop."]


def test_addresses_take_no_room_from_words_in_chunks_or_models():
    sentence = "The [board of the team]({}) lists every outage of the week. "
    chunks = chunk_blocks(read((sentence.format(BOARD) * 40).encode(), "md").blocks)
    bare = chunk_blocks(read((sentence.format("#top") * 40).encode(), "md").blocks)
    assert [model_text("", (), chunk.text) for chunk in chunks] == [chunk.text for chunk in bare]
    assert len(chunks[0].text) > CHUNK_CHARS
    assert sum(len(links_in(chunk.text)) for chunk in chunks) == 40


@pytest.mark.parametrize(
    "address",
    ["https://ci:{}@example.org/a", "https://example.org/a?b=1&private_token={}", "https://x.org/?sig={}"],
)
def test_credentials_in_an_address_are_redacted(address):
    secret = "k3J9dPq27LmZw8RtY4vB"
    parsed, _ = Redactor().parsed(read(f"Open [the build]({address.format(secret)}).".encode(), "md"))
    assert secret not in parsed.blocks[0].text
    assert visible_text(parsed.blocks[0].text) == "Open the build."


def test_backticks_do_not_hide_a_secret():
    assert redact("Log in with password: `tr0ub4dor`")[0] == "Log in with password: `<REDACTED:password>`"
