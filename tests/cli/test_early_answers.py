"""`ask --docs` answers before a large folder is embedded, says so, and gets the vectors done."""

import sys

import pytest

from sourcebook.core import embedding

QUESTION = "How soon are refunds paid?"
UNCOVERED = "How tall do giraffes grow?"


@pytest.fixture
def ask(cli, tmp_path, monkeypatch):
    """Asks about a folder of three passages, which counts as large."""
    (tmp_path / "docs").mkdir()
    for name, text in enumerate(["Refunds are paid within 14 days.", "Dogs are welcome.", "Wear a badge."]):
        (tmp_path / "docs" / f"{name}.md").write_text(text)
    for name, chunks in {"SMALL_BACKLOG": 0, "PORTION": 2, "BATCH": 1}.items():
        monkeypatch.setattr(embedding, name, chunks)

    def run(question):
        answer = cli("ask", question, "--docs", "docs", "--json").json
        gaps = [gap["kind"] for gap in answer["gaps"]]
        return answer["status"], gaps, cli("stats", "--json").json["pending_vectors"]

    return run


def test_later_questions_embed_the_folder_and_until_then_a_miss_is_uncertain(ask):
    assert ask(QUESTION) == ("answered", ["pending_vectors"], 3)
    assert ask(UNCOVERED) == ("uncertain", ["pending_vectors"], 1)
    assert ask(UNCOVERED) == ("not_covered", [], 0)


def test_a_small_folder_is_embedded_first(ask, monkeypatch):
    monkeypatch.setattr(embedding, "PORTION", 3)
    assert ask(UNCOVERED) == ("not_covered", [], 0)


def test_at_a_terminal_the_embedding_follows_the_answer(ask, monkeypatch):
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    assert ask(QUESTION) == ("answered", ["pending_vectors"], 0)
