import json

from support import surface

from sourcebook import Sourcebook
from sourcebook.core.facade.files import FileMethods

RECORDED = json.loads(surface.RECORDED.read_text())


def test_nothing_public_is_gone_or_newly_required():
    assert list(surface.breaks(RECORDED, surface.current())) == []


def test_a_removal_a_move_and_a_new_demand_are_noticed_but_not_an_addition(monkeypatch):
    monkeypatch.delattr(FileMethods, "snapshot")
    monkeypatch.setattr(Sourcebook, "get", lambda self, include_chunks, doc_id: None)
    monkeypatch.setattr(Sourcebook, "stats", lambda self, detailed=False: None)
    monkeypatch.setattr(Sourcebook, "novel", lambda self, needed: None, raising=False)
    assert sorted(surface.breaks(RECORDED, surface.current())) == [
        "sourcebook.Sourcebook lost snapshot",
        "sourcebook.Sourcebook.get lost doc_id at 0",
        "sourcebook.Sourcebook.get lost include_chunks at 1",
        "sourcebook.Sourcebook.get now needs include_chunks",
        "sourcebook.Sourcebook.snapshot is gone",
    ]
