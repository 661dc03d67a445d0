import textwrap

import pytest
from support.pdfs import BOLD, HEIGHT, PLAIN, PROSE, Sheet, all_text, cells, flowed, table

from sourcebook.readers import ReadOptions, read


def tables(data):
    return [block for block in read(data, "pdf", ReadOptions(ocr=False)).blocks if block.kind == "table"]


def test_a_statement_has_its_years_units_and_signs_in_place():
    sheet = Sheet().text(120, "The following table shows our results:").text(138, "(Dollars in millions)")
    sheet.row(156, "", ["2022", "2021"], font=BOLD).row(170, "Income:")
    sheet.row(184, "Sales", ["$", "1,204", "$", "980"], rights=[330, 380, 410, 460])
    sheet.row(198, "Other", ["(12", ")", "—"], rights=[380, 386, 460])
    sheet.row(212, "Margin", ["4.5", "%"], rights=[460, 480])
    (found,) = read(sheet.data(), "pdf").blocks
    assert found.text == "The following table shows our results: (Dollars in millions)"
    assert found.header == ("", "2022", "2021")
    assert cells(found) == [
        ["Income:", "", ""],
        ["Sales", "$1,204", "$980"],
        ["Other", "(12)", "—"],
        ["Margin", "", "4.5%"],
    ]
    assert [round(row.location.boxes[0][3]) for row in found.rows] == [172, 186, 200, 214]


def test_a_name_over_several_columns_is_given_to_each():
    rights = [300, 380, 460, 540]
    sheet = Sheet().row(130, "Region", ["Units", "Share", "Units", "Share"], rights)
    sheet.canvas.drawCentredString(328, HEIGHT - 116, "2022")
    sheet.canvas.drawCentredString(488, HEIGHT - 116, "2021")
    sheet.row(144, "North", ["120", "60%", "90", "45%"], rights)
    (found,) = tables(sheet.row(158, "South", ["80", "40%", "110", "55%"], rights).data())
    assert found.header == ("Region", "2022 Units", "2022 Share", "2021 Units", "2021 Share")


def test_a_label_that_wraps_stays_with_its_figures():
    sheet = Sheet().row(120, "", ["2022", "2021"]).row(134, "Cash", ["10", "12"])
    sheet.row(148, "Plant and equipment, net of").row(160, "depreciation", ["70", "75"])
    (found,) = tables(sheet.data())
    assert cells(found) == [["Cash", "10", "12"], ["Plant and equipment, net of depreciation", "70", "75"]]


@pytest.mark.parametrize("valign", ["TOP", "MIDDLE", "BOTTOM"])
def test_cells_of_several_lines_make_one_row(valign):
    rows = [
        ["Setting", "Default", "Meaning"],
        ["Hold time", "90", "How long a peer may stay silent before the link is taken down"],
        ["Largest number of retries", "Off", "Gives up after this many"],
        ["Mode", "Active", PROSE],
    ]
    (found,) = tables(flowed(PROSE, table(rows, [90, 70, 200], valign), PROSE))
    assert [list(found.header), *cells(found)] == rows


def test_two_columns_of_sentences_in_a_table_stay_in_their_rows():
    rows = [["Fault", "Remedy"]] + [
        [
            f"The {part} makes a noise when the pump starts",
            f"Replace the {part} and then run the pump for an hour",
        ]
        for part in ("fan", "seal", "belt", "shaft")
    ]
    (found,) = tables(flowed(table(rows, [170, 170])))
    assert [list(found.header), *cells(found)] == rows


def test_a_table_continued_on_the_next_page_has_its_header_and_caption_again():
    rows = [["Part", "Stock", "Price"]] + [[f"Bolt M{at}", str(at * 3), f"{at}.50"] for at in range(50)]
    first, second = tables(flowed("Table 4: Spare parts", table(rows, [120, 80, 80])))
    assert (first.page, second.page) == (1, 2)
    assert (
        (second.text, second.header) == (first.text, first.header) == ("Table 4: Spare parts", tuple(rows[0]))
    )
    assert cells(first) + cells(second) == rows[1:]


def test_neighbouring_tables_keep_their_own_headers_and_captions():
    sheet = Sheet()
    for y, name, years in [(120, "Sales", ["2022", "2021"]), (186, "Costs", ["2020", "2019"])]:
        sheet.text(y, f"{name} were as follows:").row(y + 16, "", years)
        sheet.row(y + 30, "North", ["10", "12"]).row(y + 44, "South", ["7", "9"])
    assert [(found.text, found.header[1:], len(found.rows)) for found in tables(sheet.data())] == [
        ("Sales were as follows:", ("2022", "2021"), 2),
        ("Costs were as follows:", ("2020", "2019"), 2),
    ]


def test_a_caption_below_a_table_is_its_caption():
    data = flowed(PROSE, table([["Part", "Stock"], ["Bolt", "3"]], [120, 80]), "Table 2: Stock", PROSE)
    assert [found.text for found in tables(data)] == ["Table 2: Stock"]


def test_a_real_annual_report_gives_rows_with_their_years_and_units(shared_data):
    found = tables((shared_data / "files/financebench/BESTBUY_2023_10K.pdf").read_bytes())
    (earnings,) = [block for block in found if block.page == 40]
    assert "in millions" in earnings.text
    assert earnings.header[1:] == ("January 28, 2023", "January 29, 2022", "January 30, 2021")
    assert ["Net earnings", "$1,419", "$2,454", "$1,798"] in cells(earnings)


def test_cells_little_more_than_a_space_apart_are_told_apart():
    sheet = Sheet()
    rows = [["Length", "Resident", "Visitor"], ["4 m", "164", "268"], ["5 m", "205", "335"]]
    for at, row in enumerate(rows):
        for x, cell in zip([72, 110, 157], row, strict=True):
            sheet.text(120 + 14 * at, cell, x, **({} if at else {"font": BOLD}))
    (found,) = tables(sheet.data())
    assert [list(found.header), *cells(found)] == rows


def grid(block):
    return [list(block.header), *cells(block)]


def ruled(sheet, xs, ys):
    for x in xs:
        sheet.rule(x, ys[0], x, ys[-1])
    for y in ys:
        sheet.rule(xs[0], y, xs[-1], y)
    return sheet


@pytest.mark.parametrize("alignment", [0, 4], ids=["ragged", "justified"])
@pytest.mark.parametrize("rules", [["GRID"], ["INNERGRID"], ["LINEABOVE", "LINEBELOW"]])
def test_rules_say_where_a_row_of_wrapped_text_ends(rules, alignment):
    rows = [
        ["Number of member states", "Remedy"],
        ["Loud Fan", "Replace It. Then Run The Pump. Note The Hour. Sign The Log."],
        ["all of the seals in a pump", "tighten them"],
        ["belt", "replace it"],
    ]
    alignment *= "LINEBELOW" not in rules
    (found,) = tables(flowed(PROSE, table(rows, [90, 130], "MIDDLE", rules, alignment=alignment), PROSE))
    assert grid(found) == rows


def test_merged_cells_name_each_column_and_label_each_row_but_count_once():
    rows = [
        ["Table 3: Output of the sites in each of two years", "", "", ""],
        ["Site", "Tonnes", "", "Staff"],
        ["", "2022", "2023", ""],
        ["North", "10", "12", "40"],
        ["", "7", "9", ""],
        ["Source: the yearly returns.", "", "", ""],
    ]
    spans = [((0, 0), (3, 0)), ((0, 1), (0, 2)), ((1, 1), (2, 1)), ((3, 1), (3, 2))]
    spans += [((0, 3), (0, 4)), ((3, 3), (3, 4)), ((0, 5), (3, 5))]
    found, note = read(flowed(table(rows, [70, 90, 70, 70], spans=spans)), "pdf").blocks
    assert (found.text, note.text) == (rows[0][0], rows[-1][0])
    assert grid(found) == [
        ["Site", "Tonnes 2022", "Tonnes 2023", "Staff"],
        ["North", "10", "12", "40"],
        ["North", "7", "9", ""],
    ]


@pytest.mark.parametrize(
    ("xs", "ys"),
    [
        ([68, 320, 400, 480, 545], [108, 124, 170]),
        ([68, 320, 400, 480, 545], [108, 152, 170]),
        ([68, 320, 545], [108, 124, 170]),
        ([68, 320, 400, 480, 545], [92, 108, 124]),
        ([320, 400, 480, 545], [108, 124, 138, 152, 170]),
        ([68, 320, 400, 480, 545], [124, 138, 152, 170]),
    ],
    ids=[
        "no rules between rows",
        "nor under the header",
        "nor between values",
        "only the header",
        "not the labels",
        "not the header",
    ],
)
def test_a_table_that_is_partly_ruled_stays_whole(xs, ys):
    rows = [
        ["Site", "Men", "Women", "All"],
        *([name, "1", "20", "21"] for name in ("North", "South", "East")),
    ]
    sheet = Sheet()
    for at, (label, *values) in enumerate(rows):
        sheet.row(120 + 14 * at, label, values, font=PLAIN if at else BOLD)
    (found,) = tables(ruled(sheet, xs, ys).data())
    assert grid(found) == rows


def test_strips_of_shading_are_not_rules():
    rows = [["", "2022", "2021"], ["Cash", "10", "12"], ["Stock", "7", "9"], ["Debts", "3", "4"]]
    sheet = Sheet().rule(70, 124, 462, 124).rule(70, 138, 462, 138)
    for left, right in [(70, 420), (420, 422), (422, 462)]:
        sheet.fill(left, 124, right, 138, "lightblue").fill(left, 152, right, 166, "lightblue")
    for at, (label, *values) in enumerate(rows):
        sheet.row(120 + 14 * at, label, values)
    assert [grid(found) for found in tables(sheet.data())] == [rows]


def test_text_that_flows_around_a_ruled_table_is_not_read_into_it():
    rows = [["Age", "Pupils"], ["Young", "231"], ["Old", "377"]]
    sheet = ruled(Sheet().lines(120, textwrap.wrap(PROSE, 50)), [330, 400, 465], [110, 123, 135, 147])
    for at, row in enumerate(rows):
        sheet.text(120 + 12 * at, row[0], 335).text(120 + 12 * at, row[1], 405)
    prose, found = read(sheet.data(), "pdf").blocks
    assert (prose.text, grid(found)) == (PROSE, rows)


def test_a_rule_under_a_name_shows_which_columns_it_covers():
    sheet = Sheet().row(116, "", ["Staff"], [432]).rule(340, 120, 500, 120)
    rights = [300, 380, 440, 500]
    sheet.row(132, "Site", ["Area", "Men", "Women", "All"], rights)
    sheet.row(146, "North", ["9", "1", "20", "21"], rights).row(160, "South", ["8", "2", "3", "5"], rights)
    assert tables(sheet.data())[0].header == ("Site", "Area", "Staff Men", "Staff Women", "Staff All")


@pytest.mark.parametrize(
    ("angle", "lines"), [(90, False), (90, True), (270, False), (270, True), (45, False)]
)
def test_sideways_headers_stay_with_their_columns(angle, lines):
    sheet = Sheet().text(200, "Glove").row(220, "Nitrile", ["5", "240"]).row(234, "Latex", ["10", "", "360"])
    foot = 150 if angle == 270 else 200
    sheet.turned(375, foot, "Acetone", angle).turned(452, foot, "Diesel", angle)
    if angle == 45:
        sheet.turned(530, foot, "Strong bleach", angle)
    else:
        sheet.turned(526, foot, "Strong", angle).turned(
            526 + (11 if angle == 90 else -11), foot, "bleach", angle
        )
    if lines:
        ruled(sheet, [68, 320, 400, 480, 545], [140, 208, 224, 238])
    (found,) = read(sheet.data(), "pdf").blocks
    assert grid(found) == [
        ["Glove", "Acetone", "Diesel", "Strong bleach"],
        ["Nitrile", "5", "240", ""],
        ["Latex", "10", "", "360"],
    ]


@pytest.mark.parametrize("kind", ["line", "bars"])
def test_the_labels_of_a_chart_are_text_and_not_a_table(kind):
    sheet = Sheet()
    for at, height in enumerate([30, 95, 60, 110, 75]):
        sheet.text(120 + 28 * at, str(400 - 100 * at), 80).text(120 + 28 * at, f"0.{8 - 2 * at}", 400)
        sheet.text(250, f"Q{at + 1}", 130 + 55 * at)
        if kind == "bars":
            sheet.fill(120 + 55 * at, 232 - height, 150 + 55 * at, 232, "grey")
    if kind == "line":
        sheet.canvas.bezier(110, HEIGHT - 230, 200, HEIGHT - 90, 300, HEIGHT - 250, 390, HEIGHT - 120)
    parsed = read(sheet.data(), "pdf")
    assert {block.kind for block in parsed.blocks} == {"paragraph"} and "300 0.6" in all_text(parsed)


def test_a_table_of_falling_figures_in_a_round_frame_is_no_chart():
    sheet = Sheet()
    sheet.canvas.roundRect(60, HEIGHT - 200, 420, 100, 12)
    for at in range(5):
        sheet.row(120 + 14 * at, str(500 - 100 * at), [str(at * at), str(7 + at)])
    assert [len(found.rows) for found in tables(sheet.data())] == [5]


def test_a_table_over_a_watermark_drawn_as_outlines_is_no_chart():
    sheet = Sheet()
    sheet.canvas.setFillGray(0.85)
    sheet.canvas.circle(230, HEIGHT - 140, 90, stroke=0, fill=1)
    sheet.canvas.setFillGray(0)
    (found,) = tables(sheet.row(120, "North", ["10"]).row(134, "South", ["7"]).data())
    assert cells(found) == [["North", "10"], ["South", "7"]]
