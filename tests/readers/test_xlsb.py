"""No program here writes XLSB, so the records are put together from Microsoft's [MS-XLSB]."""

from struct import pack

from support.office import zipped

from sourcebook.readers import read

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def record(kind, content=b""):
    assert len(content) < 128
    return bytes([kind] if kind < 128 else [kind & 0x7F | 0x80, kind >> 7]) + bytes([len(content)]) + content


def string(text):
    return pack("<I", len(text)) + text.encode("utf-16-le")


def listed(kind, items):
    return record(kind, pack("<I", len(items))) + b"".join(items) + record(kind + 1)


def font(name, struck=False, position=0):
    return record(43, pack("<4H13x", 220, 8 * struck, 400, position) + string(name))


def row(number, *cells, hidden=False):
    found = record(0, pack("<IIH3BI", number, 0, 300, 0, 0x10 * hidden, 0, 0))
    for column, (value, style) in enumerate(cells):
        kind, content = {
            str: (6, string),
            float: (5, lambda v: pack("<d", v)),
            int: (7, lambda v: pack("<I", v)),
        }[type(value)]
        found += record(kind, pack("<II", column, style) + content(value))
    return found


def test_formatting_and_what_is_hidden():
    styles = [
        record(47, pack("<3H10x", 0, code, face)) for code, face in [(0, 0), (9, 0), (0, 1), (164, 0), (0, 3)]
    ]
    sheet = (
        row(0, ("Item", 0), ("Value", 0), ("Cost", 0))
        + row(1, ("Rebate", 0), (0.25, 1), (4.0, 2))
        + row(2, ("Spores", 0), (0, 0), (-5.0, 3), hidden=True)
        + row(3, ("Coil", 0), ("W", 4))
    )
    links = {
        "worksheet": "worksheets/sheet1.bin",
        "styles": "styles.bin",
        "sharedStrings": "sharedStrings.bin",
    }
    listing = '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{}</Relationships>'.format
    link = f'<Relationship Id="{{0}}" Type="{OFFICE}/{{0}}" Target="{{1}}"/>'.format
    data = zipped(
        {
            "_rels/.rels": listing(link("officeDocument", "xl/workbook.bin")),
            "xl/_rels/workbook.bin.rels": listing("".join(link(*pair) for pair in links.items())),
            "xl/workbook.bin": record(156, pack("<II", 1, 1) + string("worksheet") + string("Old"))
            + record(144)
            + record(132),
            "xl/styles.bin": listed(615, [record(44, pack("<H", 164) + string('0" in";0" out"'))])
            + listed(
                611, [font("Arial"), font("Arial", struck=True), font("Arial", position=1), font("Symbol")]
            )
            + listed(617, styles),
            "xl/sharedStrings.bin": record(159, pack("<II", 1, 1))
            + record(19, b"\1" + string("104") + pack("<IHH", 1, 2, 2)),
            "xl/worksheets/sheet1.bin": record(148, pack("<4I", 0, 3, 0, 2))
            + record(60, pack("<4IH", 2, 2, 0, 0, 1))
            + record(145)
            + sheet
            + record(146)
            + record(130),
        }
    )
    parsed = read(data, "xlsb")
    heading, table = parsed.blocks
    assert (heading.text, table.header, parsed.unread) == (
        "Old [hidden]",
        ("Item", "Value", "Cost [hidden]"),
        [],
    )
    assert [row.cells for row in table.rows] == [
        ("Rebate", "25%", "~~4 [struck out]~~"),
        ("Spores [hidden]", "10^4", "5 out"),
        ("Coil", "Ω", ""),
    ]
