"""What files say of themselves becomes metadata, under the user's own labels."""

import io
import json
import zipfile

import pytest

from sourcebook import Sourcebook
from sourcebook.readers import ReadOptions
from sourcebook.readers.properties import properties_of
from sourcebook.text.properties import MAX_BYTES, MAX_KEYS, clean_properties, stated_metadata
from sourcebook.text.redaction import Redactor

DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:m="urn:m"'


def packed(**parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return data.getvalue()


def office(elements):
    return packed(**{"docProps/core.xml": f"<core {DC}>{elements}</core>"})


def metadata_of(kind, data):
    data = data.encode() if isinstance(data, str) else data
    return clean_properties(properties_of(data, kind, ReadOptions()), Redactor())[0]


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        (
            "md",
            "---\ntitle: T\nnote: not: valid\ndate: 2025-03-01\ntags:\n- DB\n- ops\nnested:\n  a: 1\n---\n",
        ),
        ("md", '\ufeff+++\r\ndate = 2025-03-01\r\ntags = ["db", "ops"]\r\n+++\r\nText'),
        ("md", "---\nlastmod: 1 March 2025\ncreated: 2020-01-01\nkeywords: '#db #ops'\n---\nText"),
        ("rst", "Title\n=====\n\n:Date: 2025/3/1\n:tags: db, ops\n"),
        (
            "html",
            '<meta property="article:modified_time" content=2025-03-01><meta name=Keywords content=db,ops>',
        ),
        ("docx", office("<m:modified>2025-03-01</m:modified><m:keywords>db; ops</m:keywords>")),
        (
            "odt",
            packed(
                **{
                    "meta.xml": f"<d {DC}><m:meta><dc:date>2025-03-01</dc:date><m:keyword>db</m:keyword>"
                    "<m:keyword>ops</m:keyword></m:meta></d>"
                }
            ),
        ),
        (
            "epub",
            packed(
                **{
                    "META-INF/container.xml": '<c><rootfile full-path="p"/></c>',
                    "p": f"<p {DC}><metadata><dc:date>2025-03-01</dc:date>"
                    "<dc:subject>DB, ops</dc:subject></metadata></p>",
                }
            ),
        ),
        (
            "pdf",
            "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
            "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
            "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>endobj\n"
            "4 0 obj<</ModDate(D:20250301)/Keywords(db, ops)>>"
            "endobj\ntrailer<</Root 1 0 R/Info 4 0 R>>",
        ),
    ],
    ids=lambda value: value if len(value) < 5 else "",
)
def test_each_format_gives_its_date_and_tags(kind, data):
    found = metadata_of(kind, data)
    assert (found["date"], found["tags"]) == ("2025-03-01", ["db", "ops"])
    assert not {"title", "nested"} & found.keys()


def test_dates_are_normalised_and_never_guessed():
    expected = {
        "2025-03-01 09:30:00 +0100": "2025-03-01T09:30:00+01:00",
        "2025-03-01T09:30:00.123Z": "2025-03-01T09:30:00Z",
        "D:20250301093000-05'00'": "2025-03-01T09:30:00-05:00",
        "D:20250301093000Z00'00'": "2025-03-01T09:30:00Z",
        "Sat, 01 Mar 2025 09:30:00 GMT": "2025-03-01T09:30:00Z",
        "Saturday, March 1st, 2025": "2025-03-01",
        "25.03.2025": "2025-03-25",
        "March 2025": "2025-03",
        "20250301": "2025-03-01",
        **dict.fromkeys(
            ("03/04/2025", "2025-02-30", "{{ date }}", "0101-01-01", "1970-01-01T01:00:00+01:00")
        ),
    }
    assert {
        text: clean_properties({"date": text}, Redactor())[0].get("date") for text in expected
    } == expected


def test_a_templates_date_gives_way_to_the_sources():
    template = office("<m:modified>2013-12-23T23:15:00Z</m:modified><dc:creator>python-docx</dc:creator>")
    commit = {"modified": "2025-06-01"}
    assert stated_metadata(metadata_of("docx", template), commit)["date"] == "2025-06-01"
    assert stated_metadata(metadata_of("md", "---\ndate: 2024\n---\n"), commit)["date"] == "2024"
    assert metadata_of("docx", packed(**{"docProps/core.xml": "<damaged"})) == {}


def test_properties_are_bounded():
    keys = "".join(f"key{number}: {'é' * 400}\n" for number in range(20))
    found = metadata_of("md", f"---\n{keys}date: 2025\ntags: {', '.join(map(str, range(99)))}\n---\n")
    assert len(json.dumps(found)) <= MAX_BYTES and found["date"] == "2025" and len(found["tags"]) == 50
    keys = "".join(f"key{number}: x\n" for number in range(MAX_KEYS + 1))
    assert len(metadata_of("md", f"---\n{keys}---\n")) == MAX_KEYS


def test_labels_win_and_the_rest_follows_the_file(tmp_path):
    file = tmp_path / "docs" / "a.md"
    file.parent.mkdir()
    file.write_text("---\ndate: 2024-01-01\ntags: [db]\nowner: ann\ndraft: true\n---\nText.")
    with Sourcebook(tmp_path / "store") as book:
        book.add(file.parent, metadata={"owner": "bob"}, embed=False)
        book.update("docs/a.md", metadata={"tags": ["db"]})
        file.write_text("---\ndate: 2025-01-01\ntags: [web]\nowner: cy\n---\nText.")
        book.sync(embed=False)
        assert book.get("docs/a.md").metadata == {"date": "2025-01-01", "tags": ["db"], "owner": "bob"}
        book.update("docs/a.md", metadata={"tags": None})
        book.add_bytes("copy.md", file.read_bytes(), embed=False)
        assert book.get("docs/a.md").metadata == {"date": "2025-01-01", "tags": ["web"], "owner": "bob"}
        assert book.get("copy.md").metadata == {"date": "2025-01-01", "tags": ["web"], "owner": "cy"}


def test_secrets_in_properties_are_redacted():
    token = "ghp_" + "aB3dE6gH9" * 4
    stated = {"note": "x" * 290 + f" {token}", "tags": [token], token: 1, "password": "hunter2-x9"}
    found, counts = clean_properties(stated, Redactor(thorough=True))
    assert counts and "ghp_" not in json.dumps(found) and "hunter2" not in json.dumps(found)
