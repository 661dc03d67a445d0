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


@pytest.mark.parametrize(
    ("claim", "status", "true_value"),
    [
        ("The total annual cost for Security is $12,800.", "supported", "$12,800"),
        ("The total annual cost for Security is $13,800.", "contradicted", "$12,800"),
        ("The average annual cost is about $140,000.", "supported", "$141,600"),
        ("Security has two plans.", "supported", ": 2"),
        ("There are 4 plans.", "contradicted", ": 3"),
        ("The highest annual cost is $424,800.", "contradicted", "$412,000"),
        ("Birch costs $6,400 more than Cedar.", "supported", "$6,400"),
        ("Birch is the most expensive Security plan.", "supported", "Birch"),
    ],
)
def test_a_figure_is_computed(check, claim, status, true_value):
    result = check(claim, PLANS)
    assert result.status == status and true_value in result.reason


def test_a_ranking_in_unknown_words_is_stated_to_the_model(check):
    result = check("Of those we negotiated, Birch has the highest annual cost.", PLANS)
    assert result.status != "supported" and "Alder has the highest Annual cost." in result.reason
