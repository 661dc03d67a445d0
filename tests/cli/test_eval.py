import gzip
import json
import math

import pytest

CORPUS = [
    {"_id": 1, "title": "Pumps", "text": "Pumps are checked monthly."},
    {"_id": 2, "title": "", "text": "Valves leak. Valves rust. Valves stick."},
    {"_id": 3, "text": "Spare valves are kept in the north hall with the other parts."},
]
QUERIES = [{"_id": "a", "text": "pumps"}, {"_id": "b", "text": "valves"}, {"_id": "c", "text": "zebra"}]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def labelled(tmp_path):
    """By keyword, `a` finds its document first, `b` second and `c` not at all."""
    folder = tmp_path / "set"
    (folder / "qrels").mkdir(parents=True)
    (folder / "corpus.jsonl.gz").write_bytes(gzip.compress(lines(CORPUS).encode()))
    (folder / "queries.jsonl").write_text(lines([*QUERIES, {"_id": "unjudged", "text": "pumps"}]))
    (folder / "qrels" / "test.tsv").write_text(
        "query-id\tcorpus-id\tscore\r\na\t1\t1\r\nb\t3\t1\r\nc\t1\t1\r\n"
    )
    return folder


def test_each_mode_is_measured(cli, labelled, tmp_path):
    report = cli("eval", labelled, "--json").json
    assert (report["items"], list(report["scores"])) == (3, ["lexical", "semantic", "hybrid"])
    lexical = report["scores"]["lexical"]
    assert lexical["nDCG@10"] == pytest.approx((1 + 1 / math.log2(3)) / 3)
    assert (lexical["R@5"], report["scores"]["semantic"]["R@5"]) == pytest.approx((2 / 3, 1))
    assert 0 < lexical["p50_ms"] <= lexical["p95_ms"]
    assert list(tmp_path.iterdir()) == [labelled]


def test_a_kept_store_follows_the_set_and_mixes_with_no_documents(cli, book, labelled):
    arguments = ("eval", labelled, "--mode", "lexical", "--store", book.path)
    assert "lexical\t0.544" in cli(*arguments).out
    (labelled / "corpus.jsonl").write_text(lines([CORPUS[0], CORPUS[2]]))
    assert "lexical\t0.667" in cli(*arguments).out
    assert book.stats().documents == 2


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("queries.jsonl", None, "has no queries.jsonl"),
        ("qrels/test.tsv", None, "has no qrels.tsv"),
        ("corpus.jsonl.gz", "not gzip", "Cannot read"),
        ("corpus.jsonl", lines(CORPUS) + "{oops", "line 4, is not JSON"),
        ("corpus.jsonl", '{"id": 1, "text": "x"}', "line 1, has no `_id`"),
        ("corpus.jsonl", lines([*CORPUS, CORPUS[1]]), "corpus.jsonl, line 4, repeats the `_id` of line 2"),
        ("corpus.jsonl", '{"_id": 1, "text": 0}', "corpus.jsonl, line 1: `text` must be a string"),
        ("corpus.jsonl", "\n", "corpus.jsonl is empty"),
        ("queries.jsonl", lines(QUERIES * 2), "queries.jsonl, line 4, repeats"),
        (
            "queries.jsonl",
            lines([{"_id": "a", "text": "x" * 5000}]),
            "queries.jsonl, line 1: `text` has 5,000",
        ),
        ("items.jsonl", '{"claim": "x", "evidence": [], "supported": "no"}', "line 1: `supported` must be"),
        ("qrels.tsv", "a\t1\t1\nb 3\n", "line 2: expected"),
        ("qrels.tsv", "z\t1\t1\n", "ids in the two files must match"),
    ],
)
def test_a_faulty_set_is_explained(cli, labelled, name, content, words):
    if content is None:
        (labelled / name).unlink()
    else:
        (labelled / name).write_text(content)
    outcome = cli("eval", labelled, "--mode", "lexical")
    assert (outcome.code, outcome.out) == (1, "")
    assert words in outcome.err


def test_a_gzipped_set_that_is_damaged_inside_is_explained(cli, labelled):
    (labelled / "corpus.jsonl.gz").write_bytes(gzip.compress(b"")[:10] + b"\xff" * 20)
    outcome = cli("eval", labelled, "--mode", "lexical")
    assert outcome.code == 1 and "Cannot read" in outcome.err


def test_a_missing_model_is_not_scored_as_hybrid_search(cli, labelled, monkeypatch):
    monkeypatch.setenv("SOURCEBOOK_EMBEDDING_MODEL", str(labelled / "absent"))
    assert cli("eval", labelled, "--mode", "hybrid")[:2] == (1, "")


def measures(outcome):
    assert outcome.code == 0, outcome.err
    return dict(line.split("\t") for line in outcome.out.splitlines())


def test_answers_are_measured_on_the_corpus_or_on_files(cli, labelled, tmp_path):
    questions = [
        {"text": "How often are pumps checked?", "answers": ["monthly"]},
        {"text": "Who painted the lighthouse?", "answers": []},
    ]
    (labelled / "queries.jsonl").write_text(lines(questions))
    found = measures(cli("eval", labelled, "--answers"))
    assert (found["answerable"], found["right_quote"], found["uncovered_answered"]) == ("1", "1.000", "0.000")
    (docs := tmp_path / "docs").mkdir()
    assert "no readable document" in cli("eval", labelled, "--docs", docs).err
    (docs / "pumps.md").write_text("Pumps are checked every year.")
    assert measures(cli("eval", labelled, "--docs", docs))["right_quote"] == "0.000"


def test_the_gate_is_measured(cli, labelled):
    evidence = ["The pump is checked every 30 days."]
    claims = {evidence[0]: True, "The pump is checked every 45 days.": False}
    items = [{"claim": claim, "evidence": evidence, "supported": label} for claim, label in claims.items()]
    (labelled / "items.jsonl").write_text(lines(items))
    found = measures(cli("eval", labelled))
    assert (found["gate (2)"], found["balanced_accuracy"], found["auc"]) == ("verify", "1.000", "1.000")


def test_wrong_usage(cli, labelled):
    assert cli("eval", labelled, "--mode", "fuzzy").code == 2
    assert "not a folder" in cli("eval", "absent").err
