"""The core tools as a coding agent meets them: grep, whole documents, filters, and text in place of JSON."""

import time
from contextlib import contextmanager

import pytest
from mcp.types import Implementation
from support.mcp_client import connect
from support.pdfs import text_pdf

from sourcebook.interfaces.mcp import server as handlers
from sourcebook.interfaces.mcp.caller import Caller
from sourcebook.settings import load_settings

NOTES = "# Kilns\n\n## Firing\n\nHeat the kiln\nto 900 degrees.\n\n"
NOTES += "## Glaze\n\nUse `tin-white` on the kiln shelf.\n"
LONG = "".join(f"## 第{n}章\n\n{'窯を熱する。' * 60}\n\n" for n in range(100))


@contextmanager
def client_named(name, book, mode="auto", **settings):
    caller = Caller(lambda: book, local=True, settings=load_settings(root=book.path.parent, **settings))
    server = handlers.build_server(lambda _: caller, ["core"])
    with connect(server, mode=mode, client_info=Implementation(name=name, version="1")) as session:
        yield session


@pytest.fixture
def kilns(book, tmp_path):
    folder = tmp_path / "site" / "docs"
    folder.mkdir(parents=True)
    (folder / "notes.md").write_text(NOTES)
    (folder / "manual.pdf").write_bytes(text_pdf("Safety first.", "Vent the kiln."))
    book.add(folder, embed=False)
    return book


def test_grep_gives_each_line_with_its_place_and_pages_through_them(kilns):
    with client_named("a program", kilns) as session:
        first = session.call("grep", pattern="kiln\\b", limit=2)
        rest = session.call("grep", pattern="kiln\\b", offset=first["next_offset"])
        counts = session.call("grep", pattern="kiln\\b", limit=0)["counts"]
    places = [
        (one["citation"], one.get("page"), one.get("line")) for one in first["matches"] + rest["matches"]
    ]
    assert places == [
        ("docs/manual.pdf#1", 2, None),
        ("docs/notes.md#0", None, 5),
        ("docs/notes.md#1", None, 10),
    ]
    assert counts == {"docs/notes.md": 2, "docs/manual.pdf": 1}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_that_serves_a_model_gets_only_text(kilns, mode):
    with client_named("claude-code", kilns, mode) as session:
        assert session.tools()["grep"].output_schema is None
        result = session.raw("grep", pattern="kiln to 900")
        section = session.text("read_passage", citation="docs/notes.md", section="glaze")
        lines = session.text("read_passage", citation="site/docs/notes.md", start_line=6, end_line=6)
        assert session.text("read_passage", citation="docs/notes.md#glaze") == section
        assert session.text("read_passage", citation="docs/notes.md:6-6") == lines
    assert result.structured_content is None
    assert result.content[0].text == "[docs/notes.md#0] Firing\n5: Heat the kiln\nto 900 degrees."
    assert section == "[docs/notes.md#1] line 8\n## Glaze\n\nUse `tin-white` on the kiln shelf."
    assert lines == "[docs/notes.md#0] line 6\nto 900 degrees."


def test_the_setting_overrules_the_name_of_the_client(kilns):
    with client_named("claude-code", kilns, mcp_text_only=False) as session:
        assert session.call("grep", pattern="vent")["total"] == 1


def test_a_long_document_is_read_in_pages_that_a_client_takes(book):
    book.add_bytes("long.md", LONG.encode(), embed=False)
    texts, cursor = [], 0
    with client_named("a program", book) as session:
        while cursor is not None:
            result = session.raw("read_passage", citation="long.md", cursor=cursor)
            assert len(result.content[0].text) < 25_000
            texts.append("".join(one["text"] for one in result.structured_content["passages"]))
            cursor = result.structured_content.get("next_cursor")
    assert len(texts) > 2 and "".join(texts) == LONG
    assert result.structured_content["document"]["doc_id"] == "long.md"


def test_a_search_is_narrowed_before_it_is_ranked(server, unranked):
    from sourcebook import Sourcebook

    def found(**within):
        result = unranked.call("search_knowledge", query="quince jelly", limit=1, **within)
        return [(hit["doc_id"], hit["line"]) for hit in result["results"]] or result["gaps"][0]["kind"]

    with Sourcebook(server.folder.parent / "store") as book:
        book.put("jam/best", "Quince jelly.")
        book.put("pantry/old", "\n\nSome quince stands behind the flour.", metadata={"year": "2019"})
        assert found() == [("jam/best", 1)]
        assert found(prefix="pantry/") == found(filters={"year": 2019}) == [("pantry/old", 3)]
        assert found(prefix="cellar/") == "not_searched"
        assert '{"year":"2019"}' in unranked.text("list_documents", prefix="pantry/")


def test_a_slow_reading_tool_sends_heartbeats(book, monkeypatch):
    beats = []

    async def beat(*progress):
        beats.append(progress)

    def wait_for_a_beat():
        deadline = time.monotonic() + 60
        while not beats and time.monotonic() < deadline:
            time.sleep(0.01)
        return book

    monkeypatch.setattr(handlers, "QUIET_SECONDS", 0.01)
    with connect(handlers.build_server(lambda _: Caller(wait_for_a_beat), ["core"])) as session:
        assert not session.start("grep", beat, pattern="kiln").result().is_error
    assert beats
