"""What is quoted together, which needs no model."""

import pytest

from sourcebook.answers.relevance.excerpts import excerpts, whole_paragraph
from sourcebook.text.languages import is_foreign

FILLER = "The office is open to all staff on each working day of the year, from early until late. "


def cut(text):
    return [text[excerpt.start : excerpt.end] for excerpt in excerpts(text)]


@pytest.mark.parametrize(
    "whole",
    [
        "The office closes on these days.\n\n- New Year's Day.\n- Labour Day.",
        "Bring:\n\n- a passport\n- a photo",
        "- Testers must not:\n  - Send phishing mail.\n  - Call the staff.",
        "## Banned\n\n- Knives\n- Fireworks",
        "Stop the service first.\n\n```\nopsctl stop\n```",
        "1. Drain the node.\n\n```\ndrain\n```\n\nThat takes a while.\n\n2. Reboot it.",
        "Dogs are welcome.\n\nHowever, they may not enter the kitchen.",
        "Dogs are welcome.\n\n**Exception:** the laboratory.",
        f"{FILLER * 3}Guests may come whenever a member of staff has asked them. This does not apply in May.",
    ],
)
def test_what_would_mislead_alone_stays_together(whole):
    assert cut(f"{whole}\n\nParking is free.") == [whole, "Parking is free."]


def test_bullets_that_are_statements_of_their_own_are_apart():
    assert cut("## Rules\n\n- Lock your screen.\n- Wear your badge.") == [
        "- Lock your screen.",
        "- Wear your badge.",
    ]


def test_a_long_paragraph_is_cut_between_sentences():
    pieces = cut(FILLER * 8)
    assert len(pieces) > 1 and " ".join(pieces) == (FILLER * 8).strip()


@pytest.mark.parametrize(("sentences", "pieces"), [(5, 2), (12, 1)])
def test_a_cut_paragraph_is_put_together_again_unless_it_is_very_long(sentences, pieces):
    text = f"{FILLER * sentences}\n\nParking is free."
    found = excerpts(text)
    assert whole_paragraph(text, found[0]) == found[:pieces]


def test_each_row_is_an_excerpt_under_its_caption_and_header():
    *_, row = excerpts("Prices:\n\n| Item | Cost |\n|---|---|\n| Tea | 2 |\n| Jam | 3 |")
    assert (row.caption, row.header) == ("Prices:", "| Item | Cost |\n|---|---|")
    assert row.plain == "Prices: Item: Jam; Cost: 3."


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("Wie lange dauert die Elternzeit?", True),
        ("¿Cuánto dura el permiso parental?", True),
        ("保修期多长", True),
        ("वारंटी कितनी है", True),
        ("How long is Zoë's leave in Malmö?", False),
        ("ksm shard missing", False),
        ("k8s OOMKilled 137", False),
    ],
)
def test_other_languages_are_told_from_english(text, foreign):
    assert is_foreign(text) is foreign
