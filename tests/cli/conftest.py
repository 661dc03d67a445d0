import json
import sys
from typing import NamedTuple

import pytest

from sourcebook import Sourcebook
from sourcebook.interfaces.cli import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code in (0, 1), self.err
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """The console script's entry point, in an empty folder. test_process.py covers the real process."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["sourcebook", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def book(tmp_path):
    """The store that a command finds from `tmp_path`."""
    with Sourcebook(tmp_path / ".sourcebook") as opened:
        opened.put(
            "timers", chunks=["The hold time is 90 seconds.", "Keepalives follow."], metadata={"year": 2024}
        )
        opened.put("fees", "A refund takes some time.", title="Fees", metadata={"year": "2023"})
        yield opened


@pytest.fixture
def no_models(monkeypatch, tmp_path):
    """Each command would load them anew. They all go on without, and report a gap."""
    monkeypatch.setenv("SOURCEBOOK_OFFLINE", "true")
    for role in ("EMBEDDING", "RERANK", "LIKENESS", "ENTAILMENT"):
        monkeypatch.setenv(f"SOURCEBOOK_{role}_MODEL", str(tmp_path / "absent"))
