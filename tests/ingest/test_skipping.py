"""What a folder walk leaves out, and why."""

import errno
import os
import shutil
import subprocess

import pytest
from support.folders import ids, open_book, reasons, write

from sourcebook.ingest.walk import MAX_LISTED

pytestmark = pytest.mark.usefixtures("read_here")

RULES = {
    ".gitignore": "\ufeff*.log\r\n!keep.log\n/top.txt\r\nbuild/\n!build/wanted.txt\n**/deep/*.txt\n!\n",
    "sub/.gitignore": "!again.log\nlocal.txt\nout/*\n!out/index.txt\n",
}
KEPT = ["build.txt", "keep.log", "local.txt", "sub/again.log", "sub/out/index.txt", "sub/top.txt"]
IGNORED = [
    "a.log",
    "top.txt",
    "build/wanted.txt",
    "sub/b.log",
    "sub/local.txt",
    "sub/out/x.txt",
    "x/deep/y.txt",
]


def test_gitignore_is_honoured_nested_and_negated(book, docs):
    report = book.add(write(docs, RULES | dict.fromkeys(KEPT + IGNORED, "text")))
    assert report.added == [f"docs/{name}" for name in KEPT]
    skipped = reasons(report.skipped, docs)
    assert all(".gitignore" in skipped[name] for name in IGNORED)


@pytest.mark.skipif(not shutil.which("git"), reason="needs Git")
def test_git_agrees_with_these_cases(docs):
    write(docs, RULES | dict.fromkeys(KEPT + IGNORED, "text"))
    subprocess.run(["git", "init", "-q"], cwd=docs, check=True)
    listing = ["git", "ls-files", "--others", "--exclude-per-directory=.gitignore"]
    assert set(subprocess.check_output(listing, cwd=docs, text=True).split()) == {*KEPT, *RULES}


def test_a_change_of_rules_removes_and_restores(book, docs):
    book.add(write(docs, {"a.txt": "alpha", "b.txt": "beta"}))
    write(docs, {".sourcebookignore": "*.txt"})
    assert book.sync().removed == ["docs/a.txt", "docs/b.txt"]
    write(docs, {".sourcebookignore": "a.txt"})
    assert book.sync().added == ["docs/b.txt"]


def test_a_folder_takes_the_rules_of_its_work_tree_unless_they_hide_it(book, tmp_path):
    files = dict.fromkeys(["docs/a.txt", "docs/_build/a.txt", "private/b.txt", "../loose/c.txt"], "text")
    rules = {".git/HEAD": "", ".gitignore": "docs/_build/\nprivate/\n", "../.gitignore": "*.txt"}
    repo = write(tmp_path / "repo", rules | files)
    book.add([repo / "docs", repo / "private", tmp_path / "loose"])
    assert ids(book) == ["docs/a.txt", "loose/c.txt", "private/b.txt"]


def test_what_is_added_by_name_is_read_whatever_its_folder_skips(book, docs):
    write(
        docs,
        {".gitignore": "*.log\nbuild/", "a.log": "x", "b.log": "x", "build/c.txt": "x", "sub/d.log": "x"},
    )
    book.add([docs, docs / "a.log", docs / "build", docs / "sub"])
    report = book.sync()
    assert report.unchanged == ["docs/a.log", "docs/build/c.txt"]
    assert sorted(reasons(report.skipped, docs)) == [".gitignore", "b.log", "sub/d.log"]


def test_lock_files_and_pipes_are_skipped(book, docs):
    locks = ["~$plan.docx", ".~lock.plan.odt#", "notes.txt~", "uv.lock", "package-lock.json", "a.pdf.part"]
    os.mkfifo(write(docs, dict.fromkeys(locks, "x")) / "pipe.txt")
    skipped = reasons(book.add(docs).skipped, docs)
    assert all("lock or temporary" in skipped[name] for name in locks)
    assert "not a regular file" in skipped["pipe.txt"]


def test_only_links_to_files_inside_are_read(book, docs, tmp_path):
    write(tmp_path, {"docs/real.txt": "inside", "docs-private/secret.txt": "outside"})
    links = {"alias.txt": "real.txt", "out.txt": "../docs-private/secret.txt", "out": "../docs-private"}
    links |= {"broken.txt": "absent", "loop.txt": "loop.txt", "here": "."}
    for name, target in links.items():
        (docs / name).symlink_to(target)
    report = book.add(docs)
    assert (report.added, report.failed) == (["docs/alias.txt", "docs/real.txt"], [])
    assert sorted(reasons(report.skipped, docs)) == sorted(set(links) - {"alias.txt"})
    assert book.remove(docs / "alias.txt").removed == ["docs/alias.txt"]


@pytest.mark.parametrize("place", [".sourcebook", "kb", "."])
def test_our_own_files_are_never_read(docs, place):
    with open_book(docs / place) as book:
        write(docs, {"a.txt": "alpha", "sourcebook.toml": "ocr = true", f"{place}/index/x/meta.json": "{}"})
        report = book.add(docs)
        assert (report.added, report.failed) == (["docs/a.txt"], [])
        assert all("own files" in problem.reason for problem in report.skipped)


def test_a_large_skipped_folder_is_one_entry(book, docs):
    write(docs, {f"node_modules/{number}.js": "x" for number in range(MAX_LISTED + 1)})
    assert list(reasons(book.add(docs).skipped, docs)) == ["node_modules"]


@pytest.mark.parametrize("out_of_reach", ["a.txt", ".gitignore"])
def test_a_path_too_long_for_windows_is_a_failure_and_not_a_deletion(book, docs, monkeypatch, out_of_reach):
    deep = "d" * 240
    book.add(
        write(docs, {"top.txt": "top", f"{deep}/.gitignore": "b.txt"} | {f"{deep}/{n}.txt": n for n in "ab"})
    )
    real_stat = os.stat

    def stat_as_windows(path, **options):
        if str(path).endswith(f"{deep}/{out_of_reach}"):
            raise FileNotFoundError(errno.ENOENT, "The system cannot find the path specified", str(path))
        return real_stat(path, **options)

    monkeypatch.setattr(os, "stat", stat_as_windows)
    report = book.sync()
    assert (report.added, report.removed, ids(book)) == ([], [], [f"docs/{deep}/a.txt", "docs/top.txt"])
    assert ["too long" in problem.reason for problem in report.failed] == [True]
