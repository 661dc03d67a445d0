"""Sentences as agents write them: in other words, applied to a case, or wrong in a way that words hide."""

import pytest

from sourcebook.answers.gate import Evidence, verify

DINNER = "Dinner is reimbursed up to $75. Lunch is reimbursed up to $25."
LOGS = "Read the logs with `kubectl logs <pod> --previous`."
PETS = "Tenants may keep a cat if the landlord agrees in writing."
ROLES = "Your manager approves the claim, and then Finance pays it."
OPTIONS = "- `--fast`: skips the checksums.\n- `--quiet`: hides the progress bar."


@pytest.mark.parametrize(
    ("claim", "text"),
    [
        ("Your $80 dinner is over the $75 limit.", DINNER),
        ("You can claim up to $100 for lunch and dinner together.", DINNER),
        ("Run `kubectl logs web-7 --previous` to read the logs.", LOGS),
        ("```\nkubectl logs web-7 --previous\n```", LOGS),
        ("You can have a cat, as long as you get written permission from the landlord.", PETS),
        ("Finance pays once your manager has signed off.", ROLES),
        ("Pass `--quiet` if you don't want a progress bar.", OPTIONS),
    ],
)
def test_what_follows_from_the_passage_passes(check, claim, text):
    result = check(claim, text)
    assert result.status == "supported", result.reason


@pytest.mark.parametrize(
    ("claim", "text"),
    [
        ("Your $70 dinner is over the $75 limit.", DINNER),
        ("You can claim up to $110 for lunch and dinner together.", DINNER),
        ("Run `kubectl logs web-7 --all` to read the logs.", LOGS),
        ("```\nkubectl delete web-7 --previous\n```", LOGS),
        ("Finance approves the claim, and your manager pays it.", ROLES),
        ("Finance pays the claim before your manager approves it.", ROLES),
        ("Pass `--fast` if you don't want a progress bar.", OPTIONS),
    ],
)
def test_what_only_shares_the_passage_s_words_fails(check, claim, text):
    assert check(claim, text).status in ("unsupported", "contradicted")


def test_a_dropped_condition_fails_and_is_named(check):
    result = check("Tenants may keep a cat.", PETS)
    assert (result.status, result.quote) == ("unsupported", PETS)
    assert "if the landlord agrees in writing" in result.reason


@pytest.mark.parametrize(("days", "status"), [(30, "supported"), (90, "contradicted")])
def test_it_refers_to_the_sentence_before(models, days, status):
    evidence = [Evidence("1", "A badge is blue. A badge lasts 30 days. A permit lasts 90 days.")]
    verdict = verify(f"A badge is blue. It is valid for {days} days. [1]", models, evidence=evidence)
    assert [claim.status for claim in verdict.claims] == ["supported", status]


@pytest.mark.parametrize(("lead_in", "passed"), [("We never pay for", True), ("We always pay for", False)])
def test_a_copied_item_is_read_with_the_draft_s_lead_in(models, lead_in, passed):
    evidence = [Evidence("1", "We do not reimburse:\n\n- Parking tickets\n- Lounge passes")]
    item = verify(f"{lead_in}:\n- Parking tickets [1]", models, evidence=evidence).claims[-1]
    assert (item.status == "supported") == passed
