import shutil
import stat
import subprocess

import pytest
from support.folders import open_book, write

from sourcebook.backends.store import corpus
from sourcebook.backends.store.database import CATALOG_FILE
from sourcebook.backends.store.privacy import make_private_folder

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs Git")


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    subprocess.run(["git", "init", "-q", folder], check=True)
    folder.chmod(0o755)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(corpus, "INDEX_FROM_CHUNKS", 0)
    monkeypatch.setattr(corpus, "MAX_LAG", 0)
    return folder


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def seen_by_git():
    return subprocess.check_output(["git", "ls-files", "-z", "-o", "--exclude-standard"], text=True).split(
        "\0"
    )[:-1]


def use(store):
    with open_book(store) as book:
        book.put("a", "Some private text.")
        assert book.search("private").items
        assert {mode(file) for file in store.glob(f"{CATALOG_FILE}*")} == {0o600}
    assert list(store.glob("index/*/keywords"))


@pytest.mark.parametrize("name", [".sourcebook", "data/kb"])
def test_a_store_is_private_and_an_older_one_is_mended(project, name):
    store = project / name
    use(store)
    assert (mode(store), seen_by_git()) == (0o700, [])
    for path in [store, *store.rglob("*")]:
        path.unlink() if path.name == ".gitignore" else path.chmod(0o755 if path.is_dir() else 0o644)
    open_book(store).close()
    assert (mode(store), mode(store / CATALOG_FILE), seen_by_git()) == (0o700, 0o600, [])


@pytest.mark.parametrize("place", [".", "my [notes]"])
@pytest.mark.parametrize("own_rules", [{}, {".gitignore": "*.log\n"}])
def test_a_folder_with_the_users_files_is_neither_hidden_nor_closed(project, place, own_rules):
    files = {"a.md": "text", "index/page.md": "text"} | own_rules
    folder = write(project / place, files)
    before = {name: mode(folder / name) for name in [".", "index", *files]}
    use(folder)
    use(folder)
    assert seen_by_git() == sorted(str((folder / name).relative_to(project)) for name in files)
    assert {name: mode(folder / name) for name in before} == before
    assert {name: (folder / name).read_text() for name in files} == files
    assert [mode(index) for index in folder.glob("index/*/")] == [0o700]
    assert (project / ".git/info/exclude").read_text().count(CATALOG_FILE) <= 1


def test_files_put_beside_a_store_later_are_not_hidden(project):
    use(project / "kb")
    write(project / "kb", {"a.md": "text"})
    assert seen_by_git() == ["kb/a.md"]


def test_a_store_that_a_group_shares_stays_open_to_it(project):
    store = project / ".sourcebook"
    use(store)
    store.chmod(0o2775)
    (store / CATALOG_FILE).chmod(0o664)
    open_book(store).close()
    assert (mode(store), mode(store / CATALOG_FILE)) == (0o2770, 0o660)


def test_a_store_folder_that_is_made_on_first_need_is_private(project):
    """As the local folder of a PostgreSQL store is."""
    make_private_folder(project / ".sourcebook" / "runs")
    write(project / ".sourcebook" / "runs", {"run.json": "{}"})
    assert (mode(project / ".sourcebook"), seen_by_git()) == (0o700, [])
