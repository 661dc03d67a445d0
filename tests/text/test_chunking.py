import re
from random import Random

import pytest

from sourcebook.records import Location
from sourcebook.text.blocks import Block
from sourcebook.text.chunking import CHUNK_CHARS, chunk_blocks, locate
from sourcebook.text.tables import Row


def random_document(random):
    """Blocks of every kind and length, and the page of each of their words, which are all distinct."""
    pages, page = {}, 1

    def text(separators=(" ", " ", " ", ". ", ": ", " | ", " `` ")):
        words = [f"w{len(pages) + n}z" for n in range(random.choice([0, 1, 1, 4, 12, 90, 250]))]
        pages.update(dict.fromkeys(words, page))
        return "".join(word + random.choice(separators) for word in words)

    blocks = []
    for _ in range(random.randint(1, 14)):
        page += random.random() < 0.2
        kind = random.choice(["heading", "heading", "paragraph", "item", "code", "table", "contents"])
        if kind == "table":
            header = tuple(text() for _ in range(random.choice([0, 2, 3])))
            rows = [
                Row(tuple(text() for _ in range(random.randint(0, 4)))) for _ in range(random.randint(0, 4))
            ]
            blocks.append(Block(kind, text(), page=page, header=header, rows=tuple(rows)))
        else:
            written = text((" ", "\n", "\n\n  ")) if kind in ("code", "contents") else text()
            blocks.append(Block(kind, written, level=random.randint(1, 4), page=page))
    return blocks, pages


def test_every_word_of_every_block_is_in_a_chunk_of_its_page():
    for seed in range(200):
        blocks, pages = random_document(Random(seed))
        chunks = chunk_blocks(blocks)
        placed = {(word, chunk.page) for chunk in chunks for word in re.findall(r"w\d+z", chunk.text)}
        assert {word for word, _ in placed} == set(pages), seed
        in_headings = {word for b in blocks if b.kind == "heading" for word in re.findall(r"w\d+z", b.text)}
        assert all(pages[word] == page for word, page in placed if word not in in_headings), seed
        assert all(chunk.text.strip() for chunk in chunks), seed


def test_a_chunk_stays_in_one_section_and_names_its_path():
    chunks = chunk_blocks(
        [
            Block("heading", "Guide", 1),
            Block("heading", "Install", 2),
            Block("paragraph", "Run it."),
            Block("heading", "Remove", 2),
            Block("paragraph", "Delete it."),
        ]
    )
    assert [(chunk.headings, chunk.text) for chunk in chunks] == [
        (("Guide", "Install"), "# Guide\n\n## Install\n\nRun it."),
        (("Guide", "Remove"), "## Remove\n\nDelete it."),
    ]


def test_a_long_paragraph_is_cut_between_sentences():
    chunks = chunk_blocks([Block("paragraph", " ".join(f"Pump {n} is checked daily." for n in range(200)))])
    assert len(chunks) > 4
    assert all(len(c.text) <= CHUNK_CHARS and re.fullmatch(r"Pump .* daily\.", c.text) for c in chunks)


def test_code_stays_whole_and_with_the_line_that_introduces_it():
    code = "\n".join(f"  step {number}" for number in range(40))
    blocks = [Block("paragraph", "Filler text. " * 55), Block("paragraph", "Run this:"), Block("code", code)]
    assert chunk_blocks(blocks)[-1].text == f"Run this:\n\n```\n{code}\n```"


@pytest.mark.parametrize("header", [("Item", "2022", "2021"), ("Item", "Total", "Total")])
def test_every_chunk_of_a_table_has_its_caption_and_header(header):
    rows = tuple(Row((f"item {n}", str(n), "7"), Location(row=n)) for n in range(2, 302))
    chunks = chunk_blocks([Block("table", "Dollars in millions", header=header, rows=rows)])
    assert len(chunks) > 5
    assert all(c.text.startswith(f"Dollars in millions\n\n| {' | '.join(header)} |\n") for c in chunks)
    [holder] = [chunk for chunk in chunks if "| item 250 | 250 | 7 |" in chunk.text]
    start = holder.text.index("| item 250 ")
    assert locate(holder.spans, start, start + 5).row == 250


def test_each_part_of_an_overlong_row_names_the_row():
    row = Row(("Acme", "They deliver late. " * 150))
    chunks = chunk_blocks([Block("table", "", header=("Vendor", "Notes"), rows=(row,))])
    parts = [chunk.text for chunk in chunks if "deliver" in chunk.text]
    assert len(parts) > 2
    assert all("Vendor: Acme" in part for part in parts)


def test_a_caption_typed_as_a_paragraph_is_repeated_with_its_own_table_only():
    table = Block(
        "table", "", header=("Length", "Fee"), rows=tuple(Row((f"{n} m", "40")) for n in range(150))
    )
    caption = Block("paragraph", "Table 1: Annual charges")
    chunks = chunk_blocks([caption, table])
    assert [chunk.text.split("\n")[0] for chunk in chunks] == [caption.text] * 3
    assert sum(caption.text in chunk.text for chunk in chunk_blocks([table, caption, table])) == 1


def test_a_long_row_that_starts_with_a_bar_does_not_pass_for_the_table_s_head():
    rows = (Row(("", "", "| " + "a" * 26)), Row(("1", "2", "3")))
    chunks = chunk_blocks([Block("table", "", header=("Site", "Rack", ""), rows=rows)], 30)
    assert "| Site | Rack |  |\n|---|---|---|\n| 1 | 2 | 3 |" in chunks[-1].text
