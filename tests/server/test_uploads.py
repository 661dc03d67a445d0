"""An upload under a name that another file has."""

import pytest
from support.server import failure

REFUNDS, DOGS = b"Refunds take 14 days.", b"Dogs stay outside."
LABELS = {"doc_type": "policy", "version": "3"}


def upload(caller, data, **form):
    return caller.send("upload", files={"file": ("policy.txt", data)}, data={"embed": "false", **form})


def stored(caller):
    found = (caller.book.get(summary.doc_id) for summary in caller.book.documents())
    return {one.doc_id: (one.title, one.metadata, one.chunks[0].text.encode()) for one in found}


@pytest.fixture(autouse=True)
def refunds(caller):
    caller.book.add_bytes("policy.txt", REFUNDS, embed=False, title="Refunds", **LABELS)


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ({}, {"policy.txt": ("Refunds", LABELS, DOGS)}),
        ({"if_exists": "replace"}, {"policy.txt": ("policy", {}, DOGS)}),
        ({"if_exists": "replace", "version": "1"}, {"policy.txt": ("policy", {"version": "1"}, DOGS)}),
        (
            {"if_exists": "keep_both"},
            {"policy.txt": ("Refunds", LABELS, REFUNDS), "policy (2).txt": ("policy (2)", {}, DOGS)},
        ),
    ],
)
def test_the_caller_chooses_what_becomes_of_the_stored_file(caller, form, expected):
    assert caller.finished(upload(caller, DOGS, **form).json())["status"] == "done"
    assert stored(caller) == expected


def test_fail_refuses_other_bytes_but_not_the_same(caller):
    assert failure(upload(caller, DOGS, if_exists="fail")) == (409, "conflict")
    job = caller.finished(upload(caller, REFUNDS, if_exists="fail").json())
    assert job["report"]["unchanged"] == ["policy.txt"]


def test_a_replacement_that_cannot_be_read_changes_nothing(caller):
    assert caller.finished(upload(caller, b" ", if_exists="replace").json())["status"] == "failed"
    assert stored(caller) == {"policy.txt": ("Refunds", LABELS, REFUNDS)}
