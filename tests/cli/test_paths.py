"""Paths that a shell passes on as typed, and what differs on Windows."""

from pathlib import Path

from sourcebook.core.files import atomic_write
from sourcebook.core.files.roots import Roots
from sourcebook.interfaces.cli import options
from sourcebook.settings import Settings


def test_a_name_that_starts_with_a_tilde_is_a_file(cli, book, tmp_path):
    assert cli("export", "~backup.gz").code == 0 and (tmp_path / "~backup.gz").exists()
    assert "Cannot read ~$draft.md" in cli("verify", "~$draft.md").err
    (tmp_path / "sourcebook.toml").write_text('store = "~copy"')
    assert cli("import", "~backup.gz").code == 0 and (tmp_path / "~copy").is_dir()


def test_a_tool_finds_such_a_name_under_its_root(tmp_path):
    assert Roots(Settings(root=tmp_path)).confine("~$draft.docx") == tmp_path / "~$draft.docx"


def test_add_expands_wildcards_where_the_shell_does_not(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(options, "SHELL_EXPANDS", False)
    for name in ("[old] a.txt", "[old] b.txt", "c.txt"):
        (tmp_path / name).write_text(name)
    assert cli("add", "[old]*.txt", "--no-embed", "--json").json["added"] == ["[old] a.txt", "[old] b.txt"]
    assert "*.pdf" in cli("add", "*.pdf").out


def test_a_file_that_a_reader_holds_is_replaced_once_it_is_free(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [PermissionError()] * 2

    def busy(draft, path):
        if refusals:
            raise refusals.pop()
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", busy)
    monkeypatch.setattr(atomic_write, "BUSY_WAITS", (0, 0))
    atomic_write.replace_file(tmp_path / "page.md", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]
