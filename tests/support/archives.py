"""A store with something in every table that an archive holds, and what its users can see of it."""

import io
from dataclasses import asdict

from support.folders import write

from sourcebook.backends.store import remotes


def fill(book, folder):
    """Returns a token."""
    write(folder, {"a.md": "# Pumps\n\nPrime the pump first.", "broken.docx": "junk"})
    book.add(write(folder, {"removed.md": "Held out.", "away.md": "Labelled."}))
    book.remove(folder / "removed.md")
    book.update(f"{folder.name}/away.md", title="Away")
    (folder / "away.md").unlink()
    book.sync()
    book.focus(folder).inventory.admit(folder.parent / "elsewhere")
    with book.services.corpus.write() as writer:
        remotes.save(writer, remotes.Remote("https://docs.test/", "site", error="It is down."))
    book.put("odd\U0001f600", chunks=[{"text": "pump nul\0 one\1", "page": 3}], metadata={"big": 2**70})
    book.put("gone", "a deleted pump")
    book.delete("gone")
    book.namespace("other").scope("session", session_id="s").put("pending", "another pump")
    book.embed()
    book.vectors.set("key", [1, 2], {"kind": "note"})
    book.search_log.record(book.search("pump").items, 1.0, "q1", None)
    return book.tokens.create("other")


def seen(book):
    return {
        "documents": [book.get(summary.doc_id) for summary in book.documents()],
        "searches": [book.search("pump", mode=mode) for mode in ("lexical", "semantic", "hybrid")],
        "stats": asdict(book.stats()) | {"disk_bytes": None},
        "other": book.namespace("other").scope("session", session_id="s").get("pending"),
        "original": book.original("docs/a.md"),
        "memory": book.vectors.search([1, 2]),
        "telemetry": book.search_log.telemetry(),
        "tokens": book.tokens.list(),
    }


def exported(book):
    file = io.BytesIO()
    book.export_archive(file)
    return file.getvalue()
