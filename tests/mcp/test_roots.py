import pytest

from sourcebook import Sourcebook
from sourcebook.backends.store.database import CATALOG_FILE
from sourcebook.core.files.roots import Roots
from sourcebook.errors import OutsideRootsError
from sourcebook.settings import load_settings

REFUSED = "outside the allowed folders"


@pytest.mark.parametrize(
    "path",
    ["{outside}", "../work-private/secret.md", "links/file.md", "links/folder/secret.md", "../absent.md"],
)
def test_no_tool_reads_outside_the_roots(server, outside, path):
    path = path.format(outside=outside)
    for tool in ("read_text", "read_csv", "view_image", "read_drawio", "read_svg"):
        assert REFUSED in server.refusal(tool, path=path)
    assert REFUSED in server.refusal("list_files", directory=path)
    assert REFUSED in server.refusal("add_document", source=path)
    assert REFUSED in server.error("rag_ingest", file_path=path)["message"]
    for uri in (path, (server.folder / path).as_uri()):
        assert REFUSED in server.refusal("convert_to_markdown", uri=uri)


def test_links_that_lead_outside_are_neither_listed_nor_added(server, outside):
    for pattern in ("*", "folder/*"):
        assert "no files match" in server.text(
            "list_files", directory="links", pattern=pattern, recursive=True
        )
    report = server.call("add_document", source="links")
    assert (report["added"], report["counts"]["skipped"]) == ([], 2)


def test_a_folder_that_the_operator_adds_is_allowed_unless_it_is_left_out(server, neighbour, tmp_path):
    note = tmp_path / "note.md"
    note.write_text("Quinces ripen late.")
    assert REFUSED in neighbour.refusal("add_document", source=str(note))
    with Sourcebook(server.folder.parent / "store") as book:
        book.add(tmp_path, embed=False)
    assert neighbour.call("add_document", source=str(note))["counts"]["unchanged"] == 1
    assert REFUSED in server.refusal("read_text", path=str(note))


def test_the_reader_alone_can_be_let_outside_its_root(neighbour):
    neighbour.write("outer.txt", "Figs.")
    assert "Figs." in neighbour.text("read_text", path="../outer.txt")
    assert REFUSED in neighbour.refusal("add_document", source="../outer.txt")


@pytest.mark.parametrize("suffix", ["", "-shm"])
def test_the_stores_database_is_never_opened_as_a_file(server, neighbour, suffix):
    path = server.folder.parent / "store" / f"{CATALOG_FILE}{suffix}"
    assert "store's database" in neighbour.refusal("read_text", path=str(path))


def test_configured_roots_are_allowed_and_the_top_folder_is_not_by_accident(tmp_path, monkeypatch):
    monkeypatch.chdir("/")
    monkeypatch.setenv("SOURCEBOOK_ALLOWED_ROOTS", f"{tmp_path}/a:{tmp_path}/b")
    roots = Roots(load_settings())
    assert roots.confine(f"{tmp_path}/b/x.md") == tmp_path / "b" / "x.md"
    with pytest.raises(OutsideRootsError):
        roots.confine(f"{tmp_path}/c/x.md")
