"""Stores kept from earlier formats. `python -m support.old_stores`, run in tests/, adds the current one."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from sourcebook import Sourcebook
from sourcebook.backends.store.schema import FORMAT_VERSION

STORES = Path(__file__).parent.parent / "release" / "stores"
_NEUTRAL_HOME = "/written/elsewhere"
_INDEXED_CHUNKS = 1100
"""Enough for a corpus to be given a keyword index."""
_SCOPES = {"session": {"session_id": "s1"}, "actor": {"actor_id": "a1"}, "workflow": {"root_id": "w1"}}


def unpack(archive, home):
    """Make `home` hold the archive's `store` and the `notes` folder it follows. Returns what was recorded."""
    shutil.unpack_archive(archive, home)
    _move(home / "store", _NEUTRAL_HOME, str(home))
    return json.loads((home / "recorded.json").read_text(encoding="utf-8"))


def observe(book):
    """All that the store gives back, apart from what depends on the date and on the ranking."""
    corpora = {name: book.scope(name, **owner) for name, owner in _SCOPES.items()}
    corpora |= {"global": book, "tenant": book.namespace("acme"), "indexed": book.collection("parts")}
    corpora |= {"snapshot": book.collection(book.snapshots()[0].collection)}
    seen = {
        "documents": {
            name: {summary.doc_id: asdict(corpus.get(summary.doc_id)) for summary in corpus.documents()}
            for name, corpus in corpora.items()
        },
        "tokens": [asdict(token) for token in book.tokens.list()],
        "memory": asdict(book.vectors.get("notes:first")),
        "telemetry": asdict(book.search_log.telemetry()),
    }
    return json.loads(json.dumps(seen).replace(json.dumps(str(book.path.parent))[1:-1], _NEUTRAL_HOME))


def _move(store, old, new):
    """The catalog knows followed files by their full paths."""
    with closing(sqlite3.connect(store / "catalog.sqlite3", isolation_level=None)) as catalog:
        columns = catalog.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        ).fetchall()
        for table, column in columns:
            catalog.execute(
                f'UPDATE "{table}" SET "{column}" = replace("{column}", :old, :new) '
                f"""WHERE typeof("{column}") = 'text' AND instr("{column}", :old)""",
                {"old": old, "new": new},
            )
        catalog.execute("VACUUM")


def _write_notes(folder):
    import docx
    import openpyxl
    from support.pdfs import text_pdf

    folder.mkdir()
    (folder / "kiln.md").write_text("# Kiln\n\n## Firing\n\nA glaze firing peaks at 1,240 degrees.\n")
    (folder / "clay.csv").write_text("clay,shrinkage\nstoneware,12%\nporcelain,15%\n")
    (folder / "hours.html").write_text("<title>Hours</title><h1 id='open'>Hours</h1><p>We open at nine.</p>")
    pages = "Wear a mask while mixing dry glaze.", "The extinguisher hangs beside the back door."
    (folder / "safety.pdf").write_bytes(text_pdf(*pages, title="Safety"))
    letter = docx.Document()
    letter.add_heading("Membership")
    letter.add_paragraph("Members may borrow a wheel for two weeks.")
    letter.save(folder / "membership.docx")
    prices = openpyxl.Workbook()
    for row in (("item", "price"), ("apron", 18), ("sponge", 2)):
        prices.active.append(row)
    prices.save(folder / "prices.xlsx")


def _fill(book, notes):
    """Returns the secret and the pins that only the writer can know."""
    book.add(notes, metadata={"team": "studio"})
    book.add_bytes("upload.txt", b"Shelves are cleared on the last Friday of the month.")
    pins = {}
    for status, doc_id in (("changed", "policy:refunds"), ("deleted", "policy:parking")):
        book.put(doc_id, f"The old {doc_id} rule mentions a zeppelin.")
        pins[status] = book.read(f"{doc_id}#0")[0].pin
    book.put("policy:refunds", "Classes are refunded until the day before.", "Refunds", {"year": 2026})
    book.delete("policy:parking")
    pins["current"] = book.read("notes/safety.pdf#1")[0].pin
    for name, owner in _SCOPES.items():
        book.scope(name, **owner).put("note", f"This belongs to one {name}.")
    book.namespace("acme").put("note", "This belongs to a tenant.")
    parts = book.collection("parts")
    parts.put("list", chunks=[f"Bin {number} holds part p{number}x." for number in range(_INDEXED_CHUNKS)])
    parts.search("p7x", mode="lexical")
    book.snapshot("kiln log", "cone 6 reached\npassword=hunter2", captured_at="2026-03-01T09:30:00Z")
    book.vectors.set("notes:first", [1.0, 0.0, 0.5], {"kind": "note"})
    book.vectors.set_passages("own", "toy", "policy:refunds", 2, {0: [0.0, 1.0]})
    book.embed()
    book.search_log.record(book.search("kiln").items, 12.0, "q1", 1)
    return {"pins": pins, "token": book.tokens.create("acme", read_only=True, name="reader")}


def write():
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        _write_notes(home / "notes")
        with Sourcebook(home / "store") as book:
            recorded = _fill(book, home / "notes") | {"observed": observe(book)}
        _move(home / "store", str(home), _NEUTRAL_HOME)
        (home / "recorded.json").write_text(json.dumps(recorded), encoding="utf-8")
        return shutil.make_archive(STORES / FORMAT_VERSION, "zip", home)


if __name__ == "__main__":
    print(write())
