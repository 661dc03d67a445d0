"""Two projects on one store: each handle with a focus sees its folder and what it added."""

import pytest
from support.folders import found, ids, kinds, text_of, write

from sourcebook.errors import InvalidArgumentError, NotFoundError
from sourcebook.records import Upload

pytestmark = pytest.mark.usefixtures("read_here")


def project(book, home, word):
    """A handle that has added one thing of every kind, and failed to add another."""
    write(home, {f"{word}/in.md": f"Inside {word}.", f"{word}-single.md": f"Single {word}."})
    book.add(home / word)
    own = book.focus(home / word)
    own.add(home / f"{word}-single.md")
    own.add_bytes("notes.md", f"Uploaded {word}.".encode())
    own.add_bytes(f"{word}.pdf", b"torn")
    own.put(f"{word}-put", f"Put {word}.")
    own.snapshot(word, f"Captured {word}.")
    return own


def test_a_focus_shows_nothing_that_another_project_added(book, tmp_path):
    theirs, ours = project(book, tmp_path, "zebrafish"), project(book, tmp_path, "pelican")
    assert (
        ids(ours)
        == found(ours, "pelican")
        == ["notes.md (2)", "pelican-put", "pelican-single.md", "pelican/in.md"]
    )
    assert (len(ours.snapshots()), ours.stats().documents, kinds(ours.stats().gaps)) == (
        1,
        4,
        ["failed_file", "pending_vectors"],
    )
    seen = (ours.inventory.entries(), ours.inventory.collections(), ours.snapshots(), ours.stats())
    assert "zebrafish" not in str(
        [seen, ours.search("zebrafsh"), ours.search("anything", 20), ours.sync().gaps]
    )
    assert ours.add_bytes("notes.md", b"Again.").updated == ["notes.md (2)"]
    assert text_of(theirs, "notes.md") == "Uploaded zebrafish."


def test_a_focus_cannot_change_what_it_does_not_show(book, tmp_path):
    theirs, ours = project(book, tmp_path, "zebrafish"), project(book, tmp_path, "pelican")
    before = ids(theirs)
    for name in (*before, "upload:notes.md", tmp_path / "zebrafish", theirs.snapshots()[0].snapshot_id):
        assert not ours.delete(str(name))
        with pytest.raises(NotFoundError):
            ours.remove(name)
    with pytest.raises(InvalidArgumentError, match="Another project"):
        ours.put("zebrafish-put", "Ours now.")
    assert ours.take_in(Upload("copy.md", b"Inside zebrafish."))[0][0].doc_id == "copy.md"
    assert ids(theirs) == before


def test_a_name_that_was_removed_is_not_shown_when_another_project_takes_it(book, tmp_path):
    ours = project(book, tmp_path, "pelican")
    ours.remove(["notes.md", "pelican-put"])
    book.add_bytes("notes.md", b"Theirs.")
    book.put("pelican-put", "Theirs.")
    assert found(ours, "theirs") == []


def test_a_shared_focus_leaves_out_only_the_other_folders(book, tmp_path):
    project(book, tmp_path, "zebrafish")
    shared = book.focus(tmp_path / "pelican", shared=True)
    assert ids(shared) == ["notes.md", "zebrafish-put", "zebrafish-single.md"]
    assert [doc_id for doc_id in ids(book) if shared.get(doc_id).found] == ids(shared)
