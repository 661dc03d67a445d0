import io
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Font

from sourcebook.errors import ReadError, TooLargeError
from sourcebook.readers import ReadOptions, read


def workbook(rows, merges=(), edit=lambda sheet: None):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Sales"
    for row in rows:
        sheet.append(row)
    for merge in merges:
        sheet.merge_cells(merge)
    edit(sheet)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def tables(data, kind="xlsx"):
    return [block for block in read(data, kind).blocks if block.kind == "table"]


def test_a_long_sheet_has_one_header_and_true_row_numbers():
    rows = [[], [None, "Name", "Name", "Units"]] + [[None, f"n{i}", "x", i] for i in range(3, 303)]
    parsed = read(workbook(rows), "xlsx")
    heading, table = parsed.blocks
    assert (heading.kind, heading.text, parsed.page_count) == ("heading", "Sales", 1)
    assert table.header == ("Name", "Name (2)", "Units")
    (row,) = [row for row in table.rows if row.location.row == 250]
    assert (row.cells, row.location.sheet) == (("n250", "x", "250"), "Sales")


def test_a_merged_cell_stands_in_each_of_its_rows():
    rows = [["Region", "City"], ["EMEA", "Oslo"], [None, "Rome"], [None, "Cairo"]]
    assert tables(workbook(rows, ["A2:A4"]))[0].rows[-1].cells == ("EMEA", "Cairo")


def test_a_merged_title_and_a_merged_header():
    rows = [["Sales by quarter"], ["Region", "Q1"], [None, "Units", "Value"], ["EU", 1, 2], ["US", 3, 4]]
    (table,) = tables(workbook(rows, ["A1:C1", "A2:A3", "B2:C2"]))
    assert (table.text, table.header) == ("Sales by quarter", ("Region", "Q1 Units", "Q1 Value"))


def test_tables_side_by_side_are_separate():
    rows = [["Name", "Age"], ["A", 1, None, "Room", "Floor"], ["B", 2, None, "X", 7], [None] * 3 + ["Y", 8]]
    assert [(t.header, len(t.rows)) for t in tables(workbook(rows))] == [
        (("Name", "Age"), 2),
        (("Room", "Floor"), 2),
    ]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (12.0, "12"),
        (0.1 + 0.2, "0.3"),
        (123456789012345, "123456789012345"),
        (True, "TRUE"),
        (date(2025, 3, 14), "2025-03-14"),
        (datetime(2025, 3, 14, 9, 30), "2025-03-14 09:30:00"),
        (time(9, 30), "09:30:00"),
        (timedelta(hours=26, minutes=5), "26:05:00"),
    ],
)
def test_values_read_as_people_write_them(value, text):
    assert tables(workbook([["Name", "Value"], ["a", value]]))[0].rows[0].cells == ("a", text)


def test_percentages_and_comments_are_read():
    def edit(sheet):
        sheet["B2"].number_format = "0.0%"
        sheet["B2"].comment = Comment("Ends in May", "")

    _, table, comment = read(workbook([["Plan", "Discount"], ["Gold", 0.155]], edit=edit), "xlsx").blocks
    assert table.rows[0].cells == ("Gold", "15.5%")
    assert (comment.text, comment.location.row) == ("Comment on B2: Ends in May", 2)


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        ('"$"#,##0', 1200, "$1,200"),
        (r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)', -1200.5, "$(1,200.50)"),
        (r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)', 0, "$0.00"),
        ('0.0" up";0.0" down";"level"', -2.25, "2.25 down"),
        ('0.0" up";0.0" down";"level"', 0, "level"),
        ('"Yes";;"No"', 1, "Yes"),
        ("0;[Red]0", -4, "-4"),
        ("+0%;-0%", -0.04, "-4%"),
        ('[<1]0.0" ml";[<1000]0" l";0" tanks"', 40, "40 l"),
        ('[=1]0" day";0" days"', -3, "-3 days"),
        ("[<=9999999]###-####;(###) ###-####", 2125550147, "(212) 555-0147"),
        ('General" m"', 2.5, "2.5 m"),
        ("#,##0,", 1234567, "1,234.567"),
        (";;;", 8, "8 [hidden]"),
        (r"#,##0.00\ [$€-407]", 9.999, "9.999 €"),
        ('[Red]0.0" kg"', 3, "3.0 kg"),
        ('0"%"', 15, "15%"),
        ("0%", 0.07, "7%"),
        ("00000", 420, "00420"),
        ("#,##0", 1234567, "1,234,567"),
        ('#,##0,"K"', 5000, "5000"),
        ("0.00E+00", 1500, "1500"),
        ("# ?/?", 0.5, "0.5"),
        ('"$"0', 1e-9, "$1e-09"),
    ],
)
def test_a_number_keeps_its_format_and_all_its_digits(code, value, text):
    def edit(sheet):
        sheet["B2"].number_format = code

    assert tables(workbook([["Name", "Value"], ["a", value]], edit=edit))[0].rows[0].cells == ("a", text)


def test_cells_that_a_rule_strikes_out_are_reported():
    def edit(sheet):
        sheet.conditional_formatting.add("A2:A9", FormulaRule(['B2="done"'], font=Font(strike=True)))

    (unread,) = read(workbook([["Task", "State"], ["Paint", "done"]], edit=edit), "xlsx").unread
    assert "conditional formatting" in unread.reason


def test_a_hidden_column_is_named_in_each_table_under_a_title():
    def edit(sheet):
        sheet.column_dimensions["B"].hidden = True

    rows = [
        ["Costs"],
        ["Part", "Cost"],
        ["Bolt", 2],
        ["Nut", 1],
        [],
        ["Tool", "Hire"],
        ["Saw", 9],
        ["Awl", 3],
    ]
    found = tables(workbook(rows, ["A1:B1"], edit))
    assert [(t.text, t.header) for t in found] == [
        ("Costs", ("Part", "Cost [hidden]")),
        ("", ("Tool", "Hire [hidden]")),
    ]


def test_formulas_with_no_saved_result_are_reported():
    (unread,) = read(workbook([["a", "b"], [1, "=A2*2"]]), "xlsx").unread
    assert "'Sales'" in unread.reason
    assert "B2" in unread.reason


def test_a_cell_that_holds_an_error_shows_it():
    rows = [["Host", "Cost", "Share"], ["alder", "#N/A", 0.5], ["birch", 20, "#DIV/0!"]]
    [table] = tables(workbook(rows))
    assert [row.cells for row in table.rows[-2:]] == [("alder", "#N/A", "0.5"), ("birch", "20", "#DIV/0!")]


def test_an_opendocument_sheet_has_its_merges_filled():
    def cell(text, extra=""):
        return (
            f'<table:table-cell office:value-type="string" {extra}><text:p>{text}</text:p></table:table-cell>'
        )

    rows = [
        cell("Region") + cell("City"),
        cell("EMEA", 'table:number-rows-spanned="2"') + cell("Oslo"),
        "<table:covered-table-cell/>" + cell("Rome"),
    ]
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {names}><office:body><office:spreadsheet><table:table table:name="S">'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert tables(file.getvalue(), "ods")[0].rows[-1].cells == ("EMEA", "Rome")


def test_limits_name_their_setting():
    data = workbook([["a"]], edit=lambda sheet: sheet.parent.create_sheet("Second"))
    with pytest.raises(TooLargeError, match="MAX_DOC_PAGES"):
        read(data, "xlsx", ReadOptions(max_doc_pages=1))
    with pytest.raises(TooLargeError, match="MAX_EXPANDED_MB"):
        read(data, "xlsx", ReadOptions(max_expanded_mb=0.001))


def test_a_stray_cell_far_away_is_refused_by_its_cause():
    with pytest.raises(TooLargeError, match="stray"):
        read(workbook([["a"]], edit=lambda sheet: sheet.cell(1_000_000, 16_000, "b")), "xlsx")


def test_other_content_under_a_workbook_extension_is_refused():
    with pytest.raises(ReadError, match="not a workbook"):
        read(b"some words", "xls")
    with pytest.raises(ReadError, match="damaged"):
        read(workbook([["a"]])[:300], "xlsx")
