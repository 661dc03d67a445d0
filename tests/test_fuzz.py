"""Seeded debris for the parsers. `FUZZ_ROUNDS=20000 pytest tests/test_fuzz.py` looks further."""

import itertools
import json
import os
import re
from contextlib import suppress
from random import Random
from xml.sax.saxutils import quoteattr

import pytest
from support.mail import outlook_message
from support.office import zipped

from sourcebook.answers.gate.markers import find_markers
from sourcebook.errors import SourcebookError
from sourcebook.readers import read
from sourcebook.text.chunking import chunk_blocks
from sourcebook.text.passages import digest_of, parse_citation, pin_of
from sourcebook.text.query import match_spans, parse_query
from sourcebook.text.terms import index_terms

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 150))
WORD = re.compile(r"w\d+z")
ODD = [*" \n\t\r\xa0\u200b\ufeff\u0301\u2028éİß²٣ﷺ成ー😀|`#:.-_*\\'\"“”", "\n\n", "10"]
TAGS = """p div span a b h1 h2 h6 ul ol li dl dt dd table thead tbody tfoot tr td th caption form pre br hr
    img aside sup del code font section details summary blockquote svg body html select option"""
ATTRIBUTES = """ class=note class=title class=toc class=field-list id=a href=#a href=b.html alt=icon start=-1
    value=² type=a colspan=0 colspan=3 colspan=² colspan=٣ rowspan=0 rowspan=2 role=presentation"""
HTML = [
    *(f"<{tag}>" for tag in TAGS.split()),
    *(f"</{tag}>" for tag in TAGS.split()),
    *["<table><tr><td>", "<table><tr><th>", "<td>", "<tr><td>", "<dl><dt>", "<dd>", "<li>"] * 4,
    *["&amp;", "&#0;", "&#xD800;", "&#x1;", "&", "<!-- -->"],
]
CSV = [*',,,;;\t|"""\n\n\n', '""', '","', "\r\n", "sep=", "```", "1.5", "2024", "Total"]
MARKDOWN = [*"\n\n\n>|*_`~", "\n# ", "\n- ", "\n  1. ", "\n    ", "\n```\n", "\n|-|-|\n", "\n---\n", "<br>"]
DIALECTS = r"""
    !!!_note :::tip ```{note} ```{list-table} <Tab_a="b"> </Tab> <A/> {/* */} {%_raw_%} [a](b) ![](c)
    <s> <a_href=x>
    .._note:: .._x::_y .._|a|_replace::_|a| .._code:: :ref:`a` |a| [#]_ ===_=== +--+ *_-_a
    |=== ,=== 2.2+| [cols=2] ==== ---- //// a:: .T + ifdef::a[] :a:_{a}{a} <<a,b>> link:a[b]"""
MARKUP = [*MARKDOWN, *(lead + piece.replace("_", " ") for piece in DIALECTS.split() for lead in ("", "\n"))]
CUES = [
    "\n\n",
    "\n1\n00:01,0 --> 0:00:02.5\n",
    "\n00:02.5 --> 00:09\n",
    "<v A>",
    "<i>",
    "\nAl: ",
    "\n>> ",
    "\n- ",
]
MAIL = [
    *(f"\n{name}: " for name in ("From", "To", "Date", "Sent", "Subject", "Content-ID", "Content-Location")),
    *(f"\n--b\nContent-Type: {kind}" for kind in ("text/html", "text/rtf", "message/rfc822", "image/png")),
    *["\nContent-Transfer-Encoding: base64\n", "; charset=", "; name=", "; name*=x'", "; format=flowed", "@"],
    *["\n\n", "\n> ", "=?utf-8?q?=ff?=", "<blockquote>", "</blockquote>", "<td>", "\nFrom a 1 10:00\nTo: "],
]
MIXED = "From: a@b.example\nContent-Type: multipart/mixed; boundary=b\n"
STYLES = ["", "html=1", "image", "shape=mxgraph.a.b", "endArrow=none;startArrow=x", ";=;", "resIcon="]


@pytest.fixture
def rounds():
    return map(Random, range(ROUNDS))


def debris(random, pieces, most=60):
    """Pieces in any order, among words that are all distinct."""
    kinds = random.choices([pieces, ODD, None], [5, 1, 3], k=random.randint(1, most))
    return "".join(random.choice(kind) if kind else f" w{at}z " for at, kind in enumerate(kinds))


def page(random):
    attributes = ["", "", *ATTRIBUTES.split()]
    return re.sub(r"<\w+", lambda tag: f"{tag[0]} {random.choice(attributes)}", debris(random, HTML))


def diagram(random):
    """Cells whose parents and ends may be missing, or form cycles."""
    cells = []
    for number in range(random.randint(1, 8)):
        links = (f"{name}='{random.randrange(10)}'" for name in ("parent", "source", "target"))
        label = random.choice(["", f"w{number}z", f"<b>w{number}z", f"</div>%a% w{number}z"])
        cell = f"<mxCell {random.choice(['edge', 'vertex'])}='1' style='{random.choice(STYLES)}' "
        cell += " ".join(link for link in links if random.random() < 0.7)
        if random.random() < 0.3:
            cells.append(f"<object id='{number}' label={quoteattr(label)} placeholders='1'>{cell}/></object>")
        else:
            cells.append(f"{cell} id='{number}' value={quoteattr(label)}/>")
    return f"<mxfile><diagram><mxGraphModel><root>{''.join(cells)}</root></mxGraphModel></diagram></mxfile>"


def notebook(random):
    output = {"data": {random.choice(["text/html", "text/plain", "image/png"]): debris(random, HTML)}}
    cell = {"cell_type": random.choice(["code", "markdown"]), "source": debris(random, MARKDOWN)}
    return json.dumps({"cells": [cell | {"outputs": [output]}]})


def workbook(random):
    names = ["Index", "MergeAcross", "MergeDown", "Span", "Hidden"]
    cell = "<Cell {}='{}'><Data Type='{}'>{}</Data></Cell>"
    kinds, values = ["Number", "DateTime", "String"], ["nan", "1e999", "7", "2026-01-02", "<S>a</S>", ""]
    cells = (cell.format(*map(random.choice, (names, range(-1, 4), kinds, values))) for _ in range(6))
    rows = "".join(one + random.choice(["", "</Row><Row>"]) for one in cells)
    return f"<Workbook><Worksheet Name='A'><Table><Row>{rows}</Row></Table></Worksheet></Workbook>"


FILES = {
    "html": page,
    "csv": lambda random: debris(random, CSV),
    **dict.fromkeys(["md", "mdx", "rst", "adoc"], lambda random: debris(random, MARKUP)),
    "drawio": diagram,
    **dict.fromkeys(["eml", "mbox", "mhtml"], lambda random: MIXED + debris(random, MAIL)),
    **dict.fromkeys(["vtt", "srt"], lambda random: "00:00.0 --> 00:01.0\n" + debris(random, CUES)),
    "ipynb": notebook,
    "spreadsheetml": workbook,
    "zip": lambda random: zipped({debris(random, ["/", "../"], 4) + ".md": debris(random, MARKDOWN)}),
    "msg": lambda random: outlook_message({0x37: debris(random, MAIL), 0x1000: debris(random, MAIL)}),
}


def chunks_of(data, kind, size=900):
    return chunk_blocks(read(data, kind).blocks, size)


@pytest.mark.parametrize("kind", ["html", "csv", "drawio"])
def test_every_word_of_a_file_reaches_a_chunk(rounds, kind):
    for random in rounds:
        text = FILES[kind](random)
        chunks = chunks_of(text.encode(), kind, random.choice([30, 900]))
        kept = {word for chunk in chunks for word in WORD.findall(chunk.text)}
        assert kept == set(WORD.findall(text)), text


@pytest.mark.parametrize("kind", FILES)
def test_a_damaged_file_is_refused_or_gives_sound_chunks(rounds, kind):
    for random in rounds:
        made = FILES[kind](random)
        data = bytearray(made if isinstance(made, bytes) else made.encode())
        for _ in range(random.randrange(3)):
            at = random.randint(0, len(data))
            data[at : at + random.randrange(4)] = bytes(random.choices(range(128), k=random.randrange(3)))
        with suppress(SourcebookError):
            for chunk in chunks_of(bytes(data), kind, random.choice([30, 900])):
                starts = [span.start for span in chunk.spans]
                assert chunk.text.strip().encode(), data
                assert starts == sorted(set(starts)) and starts[-1] < len(chunk.text), data


def test_a_passage_matches_itself_as_a_query(rounds):
    for random in rounds:
        text = debris(random, [*ODD, "the", "AND", "C++", "a.b", "camelCase", "1,000", "(", "'s"], 12)
        query, terms = parse_query(text), index_terms(text)
        assert set(query.terms) <= set(terms), text
        assert all(f" {' '.join(phrase)} " in f" {' '.join(terms)} " for phrase in query.phrases), text
        assert all(0 <= start < end <= len(text) for start, end in match_spans(text, query.found_in(terms)))


def test_a_pin_names_its_passage_whatever_the_id(rounds):
    for random in rounds:
        doc_id, ordinal = debris(random, ["#1", "~", "~0123abcd", "[", "]"], 8), random.randrange(10**6)
        assert parse_citation(pin_of(doc_id, ordinal, "text")) == (doc_id, ordinal, digest_of("text"))


def test_citation_markers_lie_in_the_draft_and_never_overlap(rounds):
    pieces = [
        *"[[]]()^,;-–【】†",
        "[1]",
        "[a.md#0]",
        "a.md#2~0123abcd",
        "Source: ",
        "p. ",
        "1",
        "9" * 30,
        "²",
    ]
    for random in rounds:
        draft = debris(random, pieces, 30)
        markers = find_markers(draft, lambda _, random=random: random.random() < 0.5)
        edges = [0, *(edge for marker in markers for edge in (marker.start, marker.end)), len(draft)]
        assert all(left <= right for left, right in itertools.pairwise(edges)), draft
