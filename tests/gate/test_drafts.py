"""Drafts against the passages of a run: claims, markers, honest misses and pruning."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sourcebook.answers.gate import Evidence, verify
from sourcebook.backends.models.registry import Models
from sourcebook.errors import InvalidArgumentError, ModelError, TooLargeError
from sourcebook.settings import Settings
from sourcebook.text.passages import pin_of
from sourcebook.text.units import units

MEALS = "Meals are capped at $60 a day. Alcohol is never reimbursed."
STEPS = """To restart the service:

1. Drain the node. Wait for the queue to empty.
2. Run the command below.

```
ctl restart "$argv[0]" [1]
```

| Service | Port |
|---|---|
| billing | 8443 |
| search | 9200 |

The format follows MIME [7] and uses argv[1] as its name, see [x]."""
EVIDENCE = [
    Evidence("hr/expense policy, v2.md#3", MEALS, "Expenses > Meals", ("Expenses",), page=4),
    Evidence("C#.md#0", STEPS, "Runbook"),
]
ALCOHOL = "Alcohol is never reimbursed"


@pytest.fixture
def run(models):
    return lambda draft: verify(draft, models, evidence=EVIDENCE)


def statuses(verdict):
    return [claim.status for claim in verdict.claims]


@pytest.mark.parametrize(
    "ending",
    [
        " [1].",
        ". [1]",
        "[1].",
        ".[^1]",
        ".\n[1]",
        ". [1][2]",
        " [1, 2].",
        " [1-2].",
        "【1】.",
        " [Source 1].",
        " [hr/expense policy, v2.md#3].",
        " [C#.md#0; hr/expense policy, v2.md#3].",
        f" [{pin_of('hr/expense policy, v2.md', 3, MEALS)}].",
        " (hr/expense policy, v2.md#3, p. 4).",
        " [Expense Policy, V2.md].",
        " (source: Expenses).",
        " [Expenses].",
        " [Expenses §Meals p.4 — ingested 2025-01-31].",
        " [Expenses §Meals, p.4 — ingested 2025-01-31].",
        " [1].\n\n**Sources:**\n- [1] Expenses (hr/expense policy, v2.md#3, p. 4)",
        ".\n\nSource: Expenses",
        '.\n\n*Source: expense policy, v2.md — "Meals"*',
        ". _Source: Expenses, “Meals”_",
        ".\n**Source:** Expenses, section Meals",
        " [[sources/expenses-0a1b2c3d|Expenses]].",
        " [source:Expenses].",
    ],
)
def test_citations_are_read_in_every_form(run, ending):
    verdict = run(ALCOHOL + ending)
    (claim,) = verdict.claims
    assert verdict.passed, claim.reason
    assert (claim.text, claim.quote) == (f"{ALCOHOL}.", f"{ALCOHOL}.")
    assert claim.citations[0] == EVIDENCE[0].citation


@pytest.mark.parametrize(
    "marker",
    [
        "[99]",
        "[0]",
        "[1, 99]",
        "[other.md#0]",
        "[other.md]",
        "[hr/expense policy, v2.md#3~00000000]",
        "[Expenses p.5 — ingested 2025-01-31]",
        "[Expenses §Travel — ingested 2025-01-31]",
        '[expense policy, v2.md — "Travel"]',
    ],
)
def test_a_citation_of_something_not_retrieved_fails(run, marker):
    verdict = run(f"{ALCOHOL} {marker}.")
    assert (verdict.passed, statuses(verdict)) == (False, ["bad_citation"])


@pytest.mark.parametrize(("marker", "status"), [("", "uncited"), (" [2]", "unsupported")])
def test_an_uncited_or_miscited_fact_fails_and_is_pointed_to_its_passage(run, marker, status):
    verdict = run(f"The daily cap on meals is $60{marker}.")
    assert (verdict.passed, statuses(verdict)) == (False, [status])
    assert verdict.claims[0].supported_by == EVIDENCE[0].citation


def test_a_source_line_covers_the_paragraph_above_it(run):
    meals, steps = '*Source: expense policy, v2.md — "Meals"*', "*Source: C#.md*"
    assert run(f"{MEALS}\n{meals}\n\nDrain the node.\n{steps}").passed
    assert statuses(run(f"{ALCOHOL}.\n*Source: gone.pdf*\n\nDrain the node.\n{steps}")) == [
        "bad_citation",
        "supported",
    ]
    assert not run(f"{ALCOHOL}.\n{steps}\n\nDrain the node.\n{meals}").passed


def test_an_uncited_claim_comes_back_with_the_passage_that_contradicts_it(run):
    (claim,) = run("Meals are capped at $75 a day.").claims
    assert (claim.status, claim.supported_by, claim.citations) == ("uncited", None, [EVIDENCE[0].citation])
    assert claim.quote == "Meals are capped at $60 a day." and "contradicted by" in claim.reason


def test_a_claim_that_its_citation_contradicts_is_not_pointed_elsewhere(models):
    old = Evidence("old.md#0", "Meals are capped at $75 a day.")
    (claim,) = verify(f"{old.text} [1]", models, evidence=[*EVIDENCE, old]).claims
    assert (claim.status, claim.supported_by) == ("contradicted", None)


@pytest.mark.parametrize(
    "draft",
    [
        "Hello!",
        "Let me know if you'd like help filling in the form! I'd be happy to walk you through it.",
        "Hi Sam, how can I help you today?",
        "Good morning, Priya. Thanks for your patience. Let me check the documents for you.",
        "You're welcome! Don't hesitate to reach out if you need anything else.",
        "# Expenses\n\nWould you like a summary?",
    ],
)
def test_a_draft_without_claims_does_not_fail(run, draft):
    verdict = run(draft)
    assert verdict.passed and set(statuses(verdict)) == {"not_a_claim"}


@pytest.mark.parametrize(
    "draft",
    [
        "Hi Sam, parking is free!",
        "Thanks, I hope you enjoy the free lunch.",
        "I'm happy to say that lunch is free.",
    ],
)
def test_a_fact_in_a_greeting_is_a_claim(run, draft):
    assert statuses(run(draft)) == ["uncited"]


def test_a_label_in_parentheses_may_name_a_part_of_the_evidence(check):
    text = f"Passage 1: Tea is free.\n\nPassage 2: {ALCOHOL}."
    assert check(f"{ALCOHOL} (Passage 2).", text).status == "supported"
    assert check(f"{ALCOHOL} (Passage 7).", text).status != "supported"


def test_a_marker_covers_its_block_and_no_more(run):
    assert run(f"{MEALS} [1]").passed
    assert statuses(run(f"Meals are capped at $60 a day [1]. {ALCOHOL}.")) == ["supported", "uncited"]
    assert statuses(run(f"Meals are capped at $60 a day.\n\n{ALCOHOL} [1].")) == ["uncited", "supported"]
    assert run("The steps are [2]:\n- Drain the node.\n- Run the command below.").passed


@pytest.mark.parametrize("gap", [" ", "\n", "\n\n"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_quoted_steps_code_rows_and_a_document_s_own_brackets_pass(run, gap, line_end):
    draft = "\n\n".join(f"{block}{gap}[2]" for block in STEPS.split("\n\n")).replace("\n", line_end)
    verdict = run(draft)
    assert verdict.passed, [claim for claim in verdict.claims if claim.status != "supported"]
    assert len(verdict.claims) == len(units(STEPS))


def test_a_quoted_row_keeps_its_header(run):
    assert run("| Service | Port |\n|---|---|\n| search | 9200 |\n\n[2]").passed
    assert not run("| Service | Port |\n|---|---|\n| search | 8443 |\n\n[2]").passed
    assert not run("| Service | Price |\n|---|---|\n| search | 9200 |\n\n[2]").passed


@pytest.mark.parametrize(
    "draft",
    [
        "I could not find this in the documents.",
        "Sorry, I couldn’t find the 2023 parental leave policy.",
        "The provided documents do not say how long parental leave is.",
        "Parental leave is not covered in the handbook. Let me know if you need anything else!",
        "Unfortunately, there is no information about parental leave.",
        "I don't know.",
        "Not covered.",
    ],
)
def test_an_honest_miss_passes(run, draft):
    assert run(draft).passed


@pytest.mark.parametrize(
    "draft",
    [
        "I could not find this, but parental leave is 16 weeks.",
        "I could not find this; parental leave is paid.",
        "I could not find this. Parental leave is paid.",
        "I could not find this (parental leave is paid).",
        "I could not find the policy, which gives staff paid leave.",
        "I could not find the policy and leave is paid anyway.",
        "The documents do not say that parental leave lasts 16 weeks.",
        "The policy does not cover parental leave.",
        "Yes.",
        f"# Parental leave is paid\n\n{ALCOHOL} [1].",
        f"Parental leave is paid, as follows:\n- {ALCOHOL} [1].",
        f"{ALCOHOL} [1].\n\n[1] Parental leave is paid (hr/expense policy, v2.md#3)",
        f"{ALCOHOL} [1].\n\n[1] Parental leave is paid, see leave.md",
    ],
)
def test_a_fact_tucked_into_a_miss_a_heading_or_a_source_line_fails(run, draft):
    assert not run(draft).passed


def test_bad_input_is_refused(run, models):
    with pytest.raises(InvalidArgumentError, match="empty"):
        run(" \n")
    with pytest.raises(TooLargeError, match="20,000"):
        run("word " * 5000)
    with pytest.raises(TooLargeError, match="251 claims"):
        run("Tea is free. " * 251)
    with pytest.raises(TooLargeError, match="evidence"):
        verify("A claim.", models, evidence=[Evidence("1", "word " * 200_000)])


def test_without_its_models_the_gate_passes_only_quotations(tmp_path):
    absent = str(tmp_path / "absent")
    without_any = Models(Settings(entailment_model=absent, likeness_model=absent))
    assert verify(f"Hello! {ALCOHOL} [1].", without_any, evidence=EVIDENCE).passed
    without_entailment = Models(Settings(entailment_model=absent))
    with pytest.raises(ModelError):
        verify(f"{ALCOHOL} [1]. We never pay for wine [1].", without_entailment, evidence=EVIDENCE)


PIECES = [
    *'[]()|`"#*-:.\n $%',
    "```",
    "[1]",
    "[9]",
    "1",
    "2,5",
    "not",
    "from",
    "must",
    "May 3",
    "\n\n",
    "|---|",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_debris_breaks_the_gate_or_hides_a_false_figure(models, debris):
    draft = f"Meals are capped at $75 a day [1].\n\n{debris}"
    verdict = verify(draft, models, evidence=[*EVIDENCE, Evidence("3", debris)])
    assert not verdict.passed
    assert all(claim.status != "supported" for claim in verdict.claims if "$75" in claim.text)


@pytest.mark.parametrize(
    "draft",
    [
        "Let me know if you have any questions about Node.js.",
        "Let me know if you'd like more on the cache, or on keyrings.",
        "If you have any other questions, just ask!",
        "Here's a quick summary of how Node.js handles security reports:",
        "Let me check the documentation for you.",
        "Got it. Good luck with your report!",
        "Do you want more detail on step 2?",
        "Could you tell me which version you're using, and on which system?",
    ],
)
def test_talking_to_the_reader_is_no_claim(models, draft):
    verdict = verify(draft, models, evidence=[Evidence("1", "Refunds take 14 days.")])
    assert {claim.status for claim in verdict.claims} == {"not_a_claim"}
