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
    assert result.reason.startswith(f"Under {column}, ")


@pytest.mark.parametrize(
    "claim",
    [
        "Alder costs more than Birch.",
        "Birch has a longer notice period than Alder.",
        "Alder has the highest annual cost.",
        "Birch has the highest annual cost in Security.",
        "Birch has the second highest annual cost.",
        "Birch has a notice period of at least 30 days.",
    ],
)
def test_a_true_ranking_is_left_to_the_model(check, claim):
    assert not check(claim, PLANS).reason.startswith("Under ")


def test_a_ranking_across_years_is_not_read_as_one_of_rows(check):
    table = "| Item | 2022 | 2021 |\n|---|---|---|\n| Sales | 90 | 80 |\n| Research | 7 | 5 |\n"
    assert not check("Research was highest in 2022.", table).reason.startswith("Under ")
