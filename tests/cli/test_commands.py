import io
import sys
from dataclasses import asdict

import pytest
from pptx import Presentation

from sourcebook.text.limits import LIMITS

LEXICAL = ("--mode", "lexical")


def test_a_folder_from_add_to_remove(cli, tmp_path):
    note = tmp_path / "docs" / "pumps.md"
    note.parent.mkdir()
    note.write_text("# Pumps\n\n## Checks\n\nPumps are checked monthly.\n")
    assert cli("add", "docs", "--no-embed", "--meta", "team=ops", "--json").json["added"] == ["docs/pumps.md"]
    assert cli("stats", "--json").json["pending_vectors"] == 1
    assert "1. docs/pumps.md#0  Pumps > Checks, line 1" in cli("search", "monthly", *LEXICAL).out
    [hit] = cli("search", "inspection schedule", "--json").json["items"]
    resolved = cli("resolve", hit["pin"], "--json").json
    assert resolved == {"status": "current", "citation": "docs/pumps.md#0", "notice": None, "gaps": []}

    note.write_text("# Pumps\n\nPumps are checked weekly.\n")
    assert "Gap (changed_file)" in cli("search", "monthly", *LEXICAL).out
    assert cli("sync", "--json").json["updated"] == ["docs/pumps.md"]
    assert cli("resolve", hit["pin"])[:2] == (1, "changed\n")
    assert cli("update", "docs/pumps.md", "--title", "Plant", "--json").json["revision"] == 3
    assert cli("reindex", "--json").json["failed"] == []
    shown = cli("show", "docs/pumps.md", "--json").json
    assert (shown["title"], shown["metadata"]["team"]) == ("Plant", "ops")

    assert cli("remove", "docs", "--json").json["removed"] == ["docs/pumps.md"]
    assert cli("list", "--json").json == {"items": [], "next_cursor": None}
    assert "no documents" in cli("search", "pumps").out
    assert note.exists()


def test_grep_prints_only_its_matches_to_standard_output(cli, book):
    assert cli("grep", "time", "--filter", "year=2023").out == "fees#0 line 1: A refund takes some time.\n"
    assert cli("grep", "-c", "-i", "TIME").out == "fees:1\ntimers:1\n"
    assert cli("grep", "hold", "-C", "1").out.endswith("seconds.\n  Keepalives follow.\n")
    assert cli("grep", "time", "--json").json == asdict(book.grep("time"))
    assert cli("grep", "-s", "keepalives") == (0, "", "No line matches.\n")
    assert cli("grep", "hold(").code == 2


def test_json_is_the_librarys_result(cli, book):
    assert cli("search", "time", *LEXICAL, "--json").json == asdict(book.search("time", mode="lexical"))
    assert cli("show", "timers", "--json").json == asdict(book.get("timers"))
    assert cli("show", "timers#1", "--json").json == asdict(book.read("timers#1")[0])
    assert cli("list", "--prefix", "t", "--json").json == asdict(book.list("t"))


def test_results_as_text(cli, book):
    assert cli("list").out == "ID\tTitle\tPages\tPassages\nfees\tFees\t\t1\ntimers\t\t\t2\n"
    assert "Keepalives follow." in cli("show", "timers#0", "--neighbours", 1).out
    assert "3 (3 without a vector)" in cli("stats").out
    assert "2 in all; for more, pass --offset 1." in cli("search", "time", "-k", 1, *LEXICAL).out
    assert cli("search", "time", "--offset", 1, *LEXICAL).out.startswith("2. ")
    assert cli("search", "refnud", *LEXICAL).out.startswith("Read “refnud” as “refund”.")
    assert cli("search", "zebra", *LEXICAL) == (0, "No passage matches.\n", "")
    assert "2 in all" in cli("search", "time", "--offset", 9, *LEXICAL).out


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (("--filter", "year=2024"), ["timers"]),
        (("--filter", "year=2023"), ["fees"]),
        (("--doc-id", "fees"), ["fees"]),
        (("--min-score", 99), []),
        (("--namespace", "other"), []),
        (("--collection", "other"), []),
    ],
)
def test_search_is_narrowed(cli, book, options, expected):
    assert [
        hit["doc_id"] for hit in cli("search", "time", *LEXICAL, *options, "--json").json["items"]
    ] == expected


def test_docs_syncs_a_folder_and_looks_only_there(cli, book, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "lunch.txt").write_text("Lunch time is noon.")
    found = cli("search", "time", "--docs", "docs", *LEXICAL, "--json").json
    assert [hit["doc_id"] for hit in found["items"]] == ["docs/lunch.txt"]
    refused = cli("search", "time", "--docs", "docs/lunch.txt", *LEXICAL)
    assert (refused.code, "is a file" in refused.err) == (2, True)


def test_a_snapshot_from_standard_input_is_redacted_and_kept_apart(cli, book, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(b"hostname core\nenable secret hunter2x\n"))
    )
    saved = cli("snapshot", "core-config", "--json").json
    assert [item["snapshot_id"] for item in cli("list", "--snapshots", "--json").json] == [
        saved["snapshot_id"]
    ]
    assert cli("search", "hostname", *LEXICAL, "--json").json["items"] == []
    shown = cli("search", "hostname", *LEXICAL, "--collection", saved["collection"]).out
    assert "hostname core" in shown
    assert "hunter2x" not in shown


def test_doctor_and_models_pull_name_missing_models(cli, book, monkeypatch, tmp_path):
    for role in ("EMBEDDING", "RERANK", "ENTAILMENT"):
        monkeypatch.setenv(f"SOURCEBOOK_{role}_MODEL", str(tmp_path / "absent"))
    health = cli("doctor", "--json")
    assert (health.code, health.json["healthy"]) == (1, False)
    assert {"pending_vectors", "model_unavailable"} <= {gap["kind"] for gap in health.json["problems"]}
    pull = cli("models", "pull", "--json")
    assert (pull.code, pull.out, "does not exist" in pull.err) == (1, "", True)
    fallback = cli("search", "hold")
    assert (fallback.code, "timers#0" in fallback.out, "keyword only" in fallback.out) == (0, True, True)
    assert cli("search", "hold", "--mode", "semantic").code == 1


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (("show", "absent"), 1, "sourcebook list"),
        (("show", "timers#9"), 1, "no passage"),
        (("update", "absent", "--title", "x"), 1, "no document"),
        (("reindex", "absent"), 1, "no document"),
        (("search", "x", "--docs", "absent"), 1, "absent"),
        (("snapshot", "label", "absent.txt"), 1, "Cannot read"),
        (("search",), 2, "Missing argument"),
        (("search", "x", "--mode", "fuzzy"), 2, "lexical"),
        (("search", "x", "--top-k", 0), 2, "top_k"),
        (("search", "x", "--filter", "year"), 2, "KEY=VALUE"),
        (("resolve", "timers#0"), 2, "not a pin"),
        (("serach",), 2, "No such command"),
    ],
)
def test_failures_go_to_stderr_with_their_exit_code(cli, book, arguments, code, words):
    outcome = cli(*arguments, "--json")
    assert (outcome.code, outcome.out) == (code, "")
    assert words in outcome.err


def test_one_bad_input_fails_the_command_but_not_the_others(cli, book):
    outcome = cli("remove", "fees", "absent", "--json")
    assert (outcome.code, outcome.json["removed"], len(outcome.json["failed"])) == (1, ["fees"], 1)


def test_the_longest_id_can_be_cited(cli, book):
    doc_id = "x" * LIMITS["doc_id_chars"]
    book.put(doc_id, chunks=["first", "second"])
    assert cli("show", f"{doc_id}#1", "--json").json["text"] == "second"


def test_users_text_is_neither_markup_nor_terminal_codes(cli, book):
    odd = "[bold]odd[/red] :smile: \x1b]0;title\x07 \x1b[2J \x9b31m"
    book.put("[/x]", odd, title=f"{odd}\tand\nmore", metadata={odd: odd})
    for arguments in (("search", "odd", *LEXICAL), ("show", "[/x]"), ("list",), ("show", odd[:18])):
        _, out, err = cli(*arguments)
        assert "[bold]odd[/red]" in out + err
        assert not set(out + err) & set("\x1b\x07\x9b😄")
    assert [line.count("\t") for line in cli("list").out.splitlines()] == [3] * 4
    assert cli("show", "[/x]#0", "--json").json["text"] == odd


def test_a_slide_is_not_called_a_page_too(cli, tmp_path):
    deck = Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Rollback"
    deck.save(tmp_path / "plan.pptx")
    cli("add", "plan.pptx", "--no-embed")
    assert cli("show", "plan.pptx#0").out.startswith("plan.pptx#0  Rollback, slide 1\n")
