import pytest

PLANS = """| Plan | Team | Annual cost | Renewal date | Notice period |
|---|---|---|---|---|
| Alder | Platform | $412,000 | 2027-03-31 | 2 weeks |
| Birch | Security | $9,600 | 2027-02-28 | 30 days |
| Cedar | Security | $3,200 | 2027-11-12 | 60 days |
| Total | | $424,800 | | |
"""


@pytest.mark.parametrize(
    ("claim", "column"),
    [
        ("Birch costs more than Alder.", "Annual cost"),
        ("Alder is cheaper than Cedar.", "Annual cost"),
        ("Alder has a longer notice period than Birch.", "Notice period"),
        ("Cedar's renewal date is before Birch's.", "Renewal date"),
        ("Birch has the highest annual cost.", "Annual cost"),
        ("The cheapest plan is Birch.", "Annual cost"),
        ("Alder renews first.", "Renewal date"),
    ],
)
def test_a_ranking_that_the_cells_disprove_fails(check, claim, column):
    result = check(claim, PLANS)
    assert result.status in ("unsupported", "contradicted")
    assert "By its table" in result.reason and column in result.reason


@pytest.mark.parametrize(
    "claim",
    [
        "Alder costs more than Birch.",
        "Alder has the highest annual cost.",
        "Cedar is the cheapest plan.",
        "Birch renews first.",
    ],
)
def test_a_true_ranking_passes(check, claim):
    assert check(claim, PLANS).status == "supported"


@pytest.mark.parametrize(("verb", "passes"), [("grew", True), ("shrank", False)])
def test_a_trend_is_read_from_the_row_s_years(check, verb, passes):
    table = "| Item | 2022 | 2021 |\n|---|---|---|\n| Sales | 80 | 90 |\n| Research | 7 | 5 |\n"
    assert (check(f"Research {verb} in 2022.", table).status == "supported") == passes
