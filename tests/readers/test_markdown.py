import pytest

from sourcebook.errors import TooLargeError
from sourcebook.readers import ReadOptions, read


def parse(text):
    return read(text.encode(), "md")


def texts(text):
    return [block.text for block in parse(text).blocks]


def test_blocks_have_kinds_levels_and_lines():
    parsed = parse(
        "# Guide\n\nOne *soft*\nwrap.\n\n3. Run `make`\n   - [inner](x)\n\n> Quoted\n\n```sh\na\n  b\n```\n"
    )
    assert parsed.title == "Guide"
    assert [(b.kind, b.text, b.level, b.location.line) for b in parsed.blocks] == [
        ("heading", "Guide", 1, 1),
        ("paragraph", "One soft wrap.", 0, 3),
        ("item", "3. Run `make`", 0, 6),
        ("item", "- [inner](x)", 1, 7),
        ("paragraph", "Quoted", 0, 9),
        ("code", "a\n  b", 0, 12),
    ]


def test_anchors_are_unique_and_reach_the_text_below():
    blocks = parse("## Set up!\n\ntext\n\n## Set up!\n\n## Other {#own}\n").blocks
    assert [b.location.anchor for b in blocks] == ["set-up", "set-up", "set-up-1", "own"]


@pytest.mark.parametrize(
    "front",
    [
        '---\ntitle: "On call: rota"\nowner: Ops\n---',
        "---\ntitle: On call: rota\nowner: Ops\n---",
        '+++\ntitle = "On call: rota"\nowner = "Ops"\n+++',
    ],
)
def test_front_matter_gives_the_title_and_keeps_the_rest(front):
    parsed = parse(front + "\nBody\n")
    settings, body = parsed.blocks
    assert (parsed.title, body.location.line) == ("On call: rota", 5)
    assert "Ops" in settings.text


def test_each_table_follows_its_own_heading():
    blocks = parse("## A\n|x|y|\n|-|-|\n|1|2|\n\n## B\n|x|y|\n|-|-|\n|3|4|\n").blocks
    assert [(b.kind, b.location.anchor) for b in blocks] == [
        ("heading", "a"),
        ("table", "a"),
        ("heading", "b"),
        ("table", "b"),
    ]
    assert (blocks[3].header, blocks[3].rows[0].cells, blocks[3].rows[0].location.line) == (
        ("x", "y"),
        ("3", "4"),
        9,
    )


def test_cells_past_the_header_are_kept():
    assert parse("|a|b|\n|-|-|\n|1|2|**3**|\n").blocks[0].rows[0].cells == ("1", "2", "3")


def test_embedded_html_is_read_at_its_own_lines():
    _, table = parse("Intro\n\n<table>\n<tr><th>a<th>b\n<tr><td>1<td>2\n</table>\n").blocks
    assert (table.header, table.rows[0].location.line) == (("a", "b"), 5)


@pytest.mark.parametrize(
    "text",
    [
        "Use List<String> on <host>.",
        "<your-token>",
        "[^1]: short",
        "Alert on {{ $labels.job }} {% if a %}now{% endif %}.",
    ],
)
def test_text_that_looks_like_markup_is_kept(text):
    assert texts(text) == [text]


@pytest.mark.parametrize("opening", ["<script> tags", "<!-- open", "<style>"])
def test_an_unclosed_tag_does_not_hide_the_rest(opening):
    assert texts(f"{opening}\n\n## Later\n\nwords") == [opening, "Later", "words"]


def test_only_a_list_of_inner_links_is_contents():
    assert parse("- [A](#a)\n- [B](#b)\n  - [C](c.md)\n").blocks[0].kind == "contents"
    assert parse("- [A](#a) is first\n- [B](#b)\n- [C](#c)\n").blocks[0].kind == "item"


def test_deep_nesting_is_read_whole_or_refused():
    assert texts("> " * 150 + "deep") == ["deep"]
    with pytest.raises(TooLargeError, match="MAX_NESTING"):
        read(b"> " * 30 + b"deep", "md", ReadOptions(max_nesting=30))


def test_stars_between_figures_are_not_emphasis():
    assert read(b"A *big* crate is 2*3*4 m.", "md").blocks[0].text == "A big crate is 2*3*4 m."
