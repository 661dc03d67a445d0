import pytest

from sourcebook.answers.gate import Evidence, verify

TEXT = (
    "Outages are listed on the [status board](https://status.example.org/b/42) within `5` minutes. "
    "Ask for a locker with the [request form](https://forms.example.org/locker)."
)


@pytest.mark.parametrize(
    "claim",
    [
        "Outages are listed on the status board within 5 minutes.",
        "Ask for a locker with the [request form](https://forms.example.org/locker).",
        'Outages appear "on the status board within 5 minutes".',
        "The status board is at https://status.example.org/b/42.",
        "Lockers are requested at https://forms.example.org/locker.",
    ],
)
def test_a_claim_may_keep_name_or_leave_out_an_address(check, claim):
    assert check(claim, TEXT).status == "supported"


@pytest.mark.parametrize(
    "claim",
    [
        "The status board is at https://status.example.org/b/43.",
        "The status board is at https://forms.example.org/locker.",
        "Ask for a locker with the [request form](https://elsewhere.example/locker).",
        "Ask for a locker with the [request form](https://status.example.org/b/42).",
    ],
)
def test_a_wrong_address_fails(check, claim):
    assert check(claim, TEXT).status != "supported"


def test_a_quoted_link_to_another_document_is_no_citation(models):
    text = "Meals are capped by the [expenses](expenses.md) rules."
    evidence = [
        Evidence("travel.md#0", text),
        Evidence("expenses.md#0", "Keep receipts.", names=("expenses",)),
    ]
    assert verify(f"{text} [travel.md#0]", models, evidence=evidence).passed
