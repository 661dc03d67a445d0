import sys

import pytest
from support import unruly_reader
from support.folders import open_book
from support.processes import environment
from support.site import secure_site, site  # noqa: F401 (fixtures)

from sourcebook import readers
from sourcebook.ingest.workers import Workers


@pytest.fixture(autouse=True)
def _workers_keep_bytecode(monkeypatch):
    if cache := environment().get("PYTHONPYCACHEPREFIX"):
        monkeypatch.setenv("PYTHONPYCACHEPREFIX", cache)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def book(store):
    with open_book(store) as opened:
        yield opened


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


@pytest.fixture
def parsed(monkeypatch):
    """The bytes of every job that went to a worker."""
    jobs, submit = [], Workers.submit
    monkeypatch.setattr(Workers, "submit", lambda self, job: jobs.append(job.data) or submit(self, job))
    return jobs


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """Installs the unruly reader. Returns the PYTHONPATH that gives it to another process."""
    monkeypatch.setattr(sys, "path", [str(unruly_reader.install(tmp_path / "site")), *sys.path])
    readers.plug_ins.cache_clear()
    yield f"{tmp_path / 'site'}:{environment()['PYTHONPATH']}"
    readers.plug_ins.cache_clear()
