"""Saved output of live systems."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from support.folders import open_book, traces

from sourcebook.errors import InvalidArgumentError, TooLargeError
from sourcebook.text.ages import age_text, is_stale
from sourcebook.text.redaction import DEVICE_TYPES, KEY_TYPES

SECRET = "zqxjvkwpfb"
OUTPUT = f"hostname core-1\r\nenable \x1b[1msecret\x1b[0m 5 {SECRET}\r\ninterface Gi0/0/1\r\n"


def test_secrets_are_hidden_in_every_field_and_counted(book, store, caplog):
    command = f"snmp-server community {SECRET} RO"
    with caplog.at_level("DEBUG", "sourcebook"):
        saved = book.snapshot("core 1/run", OUTPUT, command, devices="core-1", commands=[command])
    counts = dict.fromkeys(DEVICE_TYPES + KEY_TYPES, 0) | {"enable_secret": 1, "snmp_community": 2}
    assert (saved.title, saved.devices, saved.redaction_counts) == ("core-1-run", ["core-1"], counts)
    assert traces(store, SECRET) == [] and SECRET not in f"{saved}{caplog.text}"


@pytest.mark.parametrize(
    ("captured", "age", "stale"),
    [
        ("2026-03-03T00:01:00Z", "today", False),
        ("2026-03-02T23:50:00Z", "1 day ago", False),
        ("2026-03-01T23:50:00Z", "2 days ago", False),
        ("2026-03-03T00:12:00Z", "today", False),
        ("2027-01-01T00:00:00Z", "dated in the future, so its age is unknown", True),
    ],
)
def test_an_age_counts_calendar_days(captured, age, stale):
    now = datetime.fromisoformat("2026-03-03T00:10:00Z")
    assert (age_text(captured, now).partition(" — ")[2], is_stale(captured, now, 90)) == (age, stale)


def test_a_future_capture_time_is_refused_but_not_another_zone_or_a_fast_clock(book):
    now = datetime.now(timezone(timedelta(hours=13)))
    for future in (now + timedelta(hours=1), now.replace(tzinfo=None).isoformat()):
        with pytest.raises(InvalidArgumentError, match="in the future"):
            book.snapshot("ahead", OUTPUT, captured_at=future)
    assert book.snapshots() == []
    assert book.snapshot("skewed", OUTPUT, captured_at=now + timedelta(minutes=1)).age.endswith("today")


def test_a_snapshot_is_found_only_in_its_collection_and_every_hit_gives_its_age(book):
    old = book.snapshot("old", OUTPUT, captured_at=datetime.now(UTC) - timedelta(days=91))
    new = book.snapshot("new", OUTPUT)
    book.sync()
    assert book.snapshots() == [new, old]
    assert (old.stale, new.stale, book.search("Gi0/0/1").items) == (True, False, [])
    for saved, age in ((old, "91 days ago"), (new, "today")):
        own = book.collection(saved.collection)
        hits = [own.search("Gi0/0/1", mode=mode).items[0] for mode in ("lexical", "hybrid", "semantic")]
        assert all(age in hit.notice for hit in hits + own.read(hits[0].citation))


def test_a_repeat_is_one_snapshot_and_other_content_gets_its_own_collection(book):
    when = "2026-03-01T10:30:00+01:00"
    first, again, other = (book.snapshot("run", text, captured_at=when) for text in ("one", "one", "two"))
    assert first == again and first.collection == "snapshot_run_2026-03-01T093000Z"
    assert other.collection != first.collection and len(book.snapshots()) == 2


def test_a_snapshot_is_removed_by_its_id(book, store):
    saved = book.snapshot("run", f"the {SECRET} link is down")
    assert book.remove(saved.snapshot_id).removed == [saved.snapshot_id]
    assert (book.snapshots(), traces(store, SECRET)) == ([], [])


@pytest.mark.parametrize(
    "wrong",
    [{"label": " "}, {"content": "\n"}, {"content": b"x"}, {"captured_at": "noon"}, {"captured_at": 5}],
)
def test_wrong_input_stores_nothing(book, wrong):
    with pytest.raises(InvalidArgumentError):
        book.snapshot(**{"label": "run", "content": "text"} | wrong)
    assert book.snapshots() == []


def test_the_size_limit_names_its_setting(store):
    with open_book(store, max_doc_mb=0.001) as book, pytest.raises(TooLargeError, match="MAX_DOC_MB"):
        book.snapshot("run", "é" * 600)
