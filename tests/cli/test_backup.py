import io
import sys


def test_export_and_import_move_a_store(cli, book, tmp_path):
    assert "3 passages" in cli("export", "backup.gz").err
    assert cli("export", "backup.gz").code == 2 and cli("export", "backup.gz", "--force").code == 0
    assert cli("import", "backup.gz", "--store", "copy", "--json").json["rows"]["chunks"] == 3
    assert cli("list", "--store", "copy") == cli("list")
    assert "only into a new one" in cli("import", "backup.gz").err
    assert sorted(path.name for path in tmp_path.iterdir()) == [".sourcebook", "backup.gz", "copy"]


def test_an_archive_goes_through_a_pipe(cli, book, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO()))
        assert cli("export", "-").code == 0
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(pipe.buffer.getvalue())))
    assert "Imported 3 passages" in cli("import", "-", "--store", "copy").err


def test_a_wrong_path_is_named_and_makes_no_store(cli, book, tmp_path):
    assert "Cannot write absent/backup.gz" in cli("export", "absent/backup.gz").err
    assert "Cannot read absent.gz" in cli("import", "absent.gz", "--store", "copy").err
    assert not (tmp_path / "copy").exists()
