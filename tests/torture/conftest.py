"""Kills, failing disks, damaged files and limits. `make torture` runs these; see docs/faults.md."""

import shutil

import pytest
from support.folders import write
from support.vaults import ACME

from sourcebook import Sourcebook
from sourcebook.backends.store.corpus import INDEX_FROM_CHUNKS


def pytest_addoption(parser):
    parser.addoption("--short", action="store_true", help="fewer kills, and only the cheap cases")
    parser.addoption("--seed", type=int, default=0, help="for the writes, and the moments of the kills")


def pytest_configure(config):
    config.addinivalue_line("markers", "full: left out by --short")


def pytest_collection_modifyitems(config, items):
    if config.getoption("short"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """Large enough for both indexes, which still hold a passage that has since been deleted."""
    with Sourcebook(tmp_path_factory.mktemp("template")) as book:
        book.put("bins", chunks=[f"Bin {number % 50}" for number in range(INDEX_FROM_CHUNKS)])
        book.put("gone", "The hold time was once a zeppelin.")
        book.put("timers", "The hold time is 90 seconds.")
        book.embed()
        book.delete("gone")
    return book.path


@pytest.fixture
def store(template, tmp_path, monkeypatch):
    """The store that commands find, with a folder `docs` beside it that it has not read."""
    monkeypatch.chdir(write(tmp_path, {f"docs/{name}": text for name, text in ACME.items()}))
    return shutil.copytree(template, tmp_path / ".sourcebook")
