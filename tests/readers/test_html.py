import base64
import io

import pytest
from PIL import Image, ImageDraw

from sourcebook.errors import TooLargeError
from sourcebook.readers import ReadOptions, read
from sourcebook.readers.html import blocks_of

MENU = '<a href="/">Home</a> <a href="/about">About</a>'
STORY = "The ferry opens again on Monday, after a winter in which the harbour was dredged. " * 4


def parse(text):
    return read(text.encode(), "html")


def texts(text):
    return [block.text for block in parse(text).blocks]


def test_blocks_have_kinds_lines_and_anchors():
    parsed = parse(
        '<title>Guide</title>\n<section id="top"><h1>Start<a class="headerlink" href="#top">¶</a></h1>\n'
        '<p>One <b>bo</b>ld\nline <img alt="A chart">\n<ol start="3"><li>Run<ul><li>inner</ul></ol>\n'
        "<pre>a\n  b</pre>"
    )
    assert parsed.title == "Guide"
    assert [(b.kind, b.text, b.level, b.location.line) for b in parsed.blocks] == [
        ("heading", "Start", 1, 2),
        ("paragraph", "One bold line A chart", 0, 3),
        ("item", "3. Run", 0, 5),
        ("item", "- inner", 1, 5),
        ("code", "a\n  b", 0, 6),
    ]
    assert {b.location.anchor for b in parsed.blocks} == {"top"}


def test_navigation_goes_and_all_content_stays():
    page = (
        f"<nav>{MENU}</nav><script>x()</script><main><article>One</article><article>Two</article></main>"
        f"<div><p>Beside the main part.</p></div><div>{MENU}</div><footer>Legal</footer></body></html>"
    )
    assert texts(page) == ["One", "Two", "Beside the main part."]


def test_text_after_the_closing_tag_or_an_empty_script_is_kept():
    assert texts('<script src="x"/><p>a</p></body></html><p>b') == ["a", "b"]


def test_a_fragment_keeps_its_navigation():
    assert blocks_of(f"<nav>{MENU}</nav><p>x", ReadOptions()).blocks[0].kind == "contents"


def test_a_page_built_by_scripts_is_reported():
    assert "scripts" in parse('<div id="app"></div><script>run()</script>').unread[0].reason


def test_terms_head_their_descriptions_until_the_list_ends():
    blocks = parse(
        '<h2 id="o">Options</h2><dl><dt id="n">-n</dt><dt>--dry-run</dt><dd>Do nothing.'
        "<dl><dt>inner</dt><dd>Deep.</dd></dl>Outer again.</dd></dl><p>After."
    ).blocks
    assert [(b.text, b.level, b.location.anchor) for b in blocks] == [
        ("Options", 2, "o"),
        ("-n, --dry-run", 3, "n"),
        ("Do nothing.", 0, "n"),
        ("inner", 4, "n"),
        ("Deep.", 0, "n"),
        ("", 4, "n"),
        ("Outer again.", 0, "n"),
        ("", 3, "o"),
        ("After.", 0, "o"),
    ]


def test_an_admonition_title_starts_no_section():
    assert texts('<div class="warning"><h3 class="title">Warning</h3><p>Hot.</p></div>') == ["Warning: Hot."]


def test_a_table_with_spans_a_caption_and_two_header_rows():
    (table,) = parse(
        "<table><caption>Sales</caption><thead><tr><th rowspan=2>Region<th colspan=2>Q1<tr><th>Units<th>Value"
        "</thead><tbody><tr><td rowspan=2>EMEA<td>1<td>2<tr><td>3<td><p>4</p><p>est.</p></tbody></table>"
    ).blocks
    assert (table.text, table.header) == ("Sales", ("Region", "Q1 Units", "Q1 Value"))
    assert [row.cells for row in table.rows] == [("EMEA", "1", "2"), ("EMEA", "3", "4 est.")]


def test_a_span_of_zero_rows_ends_with_its_group():
    (table,) = parse(
        "<table><thead><tr><th>Site<th>Rack</thead><tbody><tr><td rowspan=0>Oslo<td>1<tr><td>2</tbody>"
        "<tbody><tr><td>Rome<td>3</tbody></table>"
    ).blocks
    assert [row.cells for row in table.rows] == [("Oslo", "1"), ("Oslo", "2"), ("Rome", "3")]
    with pytest.raises(TooLargeError, match="cells"):
        parse("<table><tr><th>Site" + "<tr><td rowspan=0>Oslo" * 6000)


def test_a_row_without_cells_ends_the_spans_that_reach_it():
    (table,) = parse(
        "<table><tr><th>Site<th>Rack<tr><td rowspan=2>Oslo<td rowspan=2>1<tr></tr><tr><td>Rome<td>2</table>"
    ).blocks
    assert [row.cells for row in table.rows] == [("Oslo", "1"), ("Rome", "2")]


def test_a_layout_table_is_text():
    blocks = parse("<table><tr><td><h1>Title</h1><td>side<tr><td><p>Body<td>more</table>").blocks
    assert [b.kind for b in blocks] == ["heading", "paragraph", "paragraph", "paragraph"]


def test_text_between_rows_is_not_lost():
    assert "stray" in texts("<table><tr><th>a<th>b</tr><div>stray</div><tr><td>1<td>2</table>")


def test_only_lists_of_inner_links_are_contents():
    inner = "<ul>" + '<li><a href="#a">Part</a>' * 3 + "</ul>"
    assert [(b.kind, b.text) for b in parse(inner).blocks] == [("contents", "Part\nPart\nPart")]
    assert parse(inner.replace("#a", "https://example.org")).blocks[0].kind == "item"


def test_powers_and_struck_text_keep_their_meaning():
    assert texts("<p><del>10 <b>days</b></del> 10<sup>3</sup> CO<sub>2</sub>") == [
        "~~10 days [struck out]~~ 10^3 CO2"
    ]


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        (
            '<p style="text-decoration: line-through">Pay 9. Soon',
            ["~~Pay 9 [struck out]~~. ~~Soon [struck out]~~"],
        ),
        ("<del><p>One<ul><li>Two</ul></del>Now", ["~~One [struck out]~~", "- ~~Two [struck out]~~", "Now"]),
        ("<style>.a,i.b{text-decoration:line-through}</style><i class=b>4</i> 5", ["~~4 [struck out]~~ 5"]),
        ("<style>@media print{a{b:c} .a{text-decoration:line-through}}</style><i class=a>4</i>", ["4"]),
        ("<style>.up{vertical-align:super}</style>10<span class=up>6</span>", ["10^6"]),
        ('25 <font face=Symbol>m</font>m, 4&nbsp;<span style="font-family:Symbol">W</span>', ["25 μm, 4 Ω"]),
        ("<ruby>倉庫<rp>(</rp><rt>そうこ</rt><rp>)</rp></ruby>です", ["倉庫です"]),
        ('<p><span style="display:none">005</span>5<p hidden>Draft', ["5", "Draft [hidden]"]),
        (
            '<p>Open <a href="https://example.org/b">the <code>ops</code> board</a>.',
            ["Open [the `ops` board](https://example.org/b)."],
        ),
        (
            '<p>See <a class="xref" href="b.html">Fees</a>, <a href="f.pdf">this</a>.',
            ["See Fees, [this](f.pdf)."],
        ),
        (
            '<a href="https://example.org/c"><h2>Card</h2><p>Text</p></a>',
            ["[Card](https://example.org/c)", "Text"],
        ),
    ],
)
def test_what_the_page_shows_is_stored(page, shown):
    assert texts(page) == shown


def test_struck_and_hidden_rows_are_marked():
    (table,) = parse(
        '<table><tr><th>Item<th>Fee<tr style="text-decoration:line-through"><td>Van<td><b>40</b>'
        "<tr hidden><td>Car<td>9</table>"
    ).blocks
    assert [row.cells for row in table.rows] == [
        ("~~Van [struck out]~~", "~~40 [struck out]~~"),
        ("Car [hidden]", "9"),
    ]


def test_each_tab_is_named_above_its_panel():
    page = "<div><ul role=tablist><li role=tab>Linux<li role=tab>Windows</ul>"
    page += "<div><div role=tabpanel>Use apt.</div><div role=tabpanel hidden>Use winget.</div></div></div>"
    assert texts(page) == ["Linux: Use apt.", "Windows: Use winget."]


def test_a_picture_elsewhere_is_a_gap_only_where_it_is_all_there_is():
    parsed = parse(f'<h2>Map</h2><img src="a/map.png"><h2>Story</h2><img src="cat.png"><p>{STORY}')
    assert [("map.png" in one.reason, "cat.png" in one.reason) for one in parsed.unread] == [(True, False)]


def test_an_embedded_picture_of_text_is_a_gap_without_ocr():
    picture, data = Image.new("L", (400, 60), "white"), io.BytesIO()
    ImageDraw.Draw(picture).text((5, 10), "The gate closes at six", font_size=28)
    picture.save(data, "PNG")
    page = f'<p>Notice<p><img src="data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}">'
    assert "OCR" in read(page.encode(), "html", ReadOptions(ocr=False)).unread[0].reason.upper()


NEWS = f"""<meta property="article:published_time"><div><p>We use cookies to run this site.</div>
<h1>Ferry returns</h1><div class="story"><p>{STORY}</p>
<table><tr><th>Day<th>Boats<tr><td>Mon<td>4</table><p>{STORY.replace("ferry", "bridge")}</p></div>
<div id="comments"><p>I have waited for this since the spring, and so has my whole family.</p></div>"""


def test_an_article_keeps_its_title_table_and_lines_and_nothing_around_them():
    assert [(b.kind, b.location.line) for b in parse(NEWS).blocks] == [
        ("heading", 2),
        ("paragraph", 2),
        ("table", 3),
        ("paragraph", 3),
    ]


@pytest.mark.parametrize(
    "sign",
    [
        "<pre>make</pre>",
        '<meta name="generator" content="Docusaurus v3">',
        '<script type="application/ld+json">{"@type": "DiscussionForumPosting"}</script>',
    ],
)
def test_documentation_and_discussions_are_not_cut_to_an_article(sign):
    assert any("whole family" in text for text in texts(NEWS + sign))


@pytest.mark.parametrize("depth", [250, 5000])
def test_deep_nesting_is_refused(depth):
    with pytest.raises(TooLargeError, match="MAX_NESTING"):
        parse("<div>" * depth + "x")


def test_raising_the_limit_reads_it():
    assert read(b"<b>" * 300 + b"x", "html", ReadOptions(max_nesting=400)).blocks[0].text == "x"


def test_a_note_laid_out_beside_an_icon_is_a_paragraph():
    note = '<div class="tip"><table><tr><td rowspan=2><img alt="[Tip]"><th>Tip<tr><td><p>Save.</table></div>'
    assert texts(note) == ["Tip: Save."]


@pytest.mark.parametrize(
    ("text", "stated", "actual"),
    [
        ("Café at €4", "windows-1252", "utf-8"),
        ("Café at €4", "iso-8859-1", "cp1252"),
        ("Café at €4", "nonsense", "cp1252"),
        ("Příliš žluťoučký", "windows-1250", "cp1250"),
        ("Привет", "koi8-r", "koi8-r"),
        ("Привет", "koi8-r", "utf-8"),
        ("朱镕基", "gb2312", "gbk"),
    ],
)
def test_a_page_is_read_in_the_encoding_it_names_unless_it_is_utf8(text, stated, actual):
    page = f'<meta http-equiv="Content-Type" content="text/html; charset={stated}">'
    page += "<p>Some plain words.</p>" * 500 + f"<p>{text}</p>"
    assert read(page.encode(actual), "html").blocks[-1].text == text


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<style>.sale > p .was {text-decoration: line-through}</style>", "~~9 [struck out]~~ 106"),
        ("<style>.other .was {text-decoration: line-through}</style>", "9 106"),
        ("<style>b {position: relative; top: -3.5pt; font-size: 6pt}</style>", "9 10^6"),
        ("<style>b {position: relative; top: -1px; font-size: 6pt}</style>", "9 106"),
    ],
)
def test_rules_apply_by_ancestors_and_raise_by_lengths(page, text):
    assert texts(page + '<div class="sale"><p><i class="was">9</i> 10<b>6</b></div>') == [text]


def test_a_hidden_column_is_marked():
    page = "<table><col span=2><col style='display:none'><tr><th>Item<th>Price<th>Cost<tr><td>A<td>9<td>4"
    assert parse(page).blocks[0].header == ("Item", "Price", "Cost [hidden]")


def test_items_keep_roman_numbers_and_ticks():
    page = '<ol type="i" start="4"><li>Pay</ol><ul><li class="checked">Sign</ul>'
    assert texts(page) == ["iv. Pay", "- [x] Sign"]


def test_an_article_keeps_steps_with_pictures_notes_and_folded_answers():
    steps = '<ol><li>Hold it.<img src="a.png"></ol><aside>It erases all.</aside><table>'
    page = NEWS.replace("<table>", steps) + "<details><summary>Abroad?</summary>No.</details>"
    assert {"1. Hold it.", "It erases all.", "No."} <= set(texts(page))


def test_a_help_page_that_is_only_called_an_article_loses_only_its_surroundings():
    body = f'<div><p>{STORY}<p><a href="/f.zip">Firmware</a><p>{STORY.replace("ferry", "bridge")}</div>'
    page = f'<meta content="article"><div><b>Sign in</b></div><div><h1>Reset</h1><p>For 4.2</p>{body}</div>'
    found = texts(page)
    assert found[:2] == ["Reset", "For 4.2"]
    assert "[Firmware](/f.zip)" in found
