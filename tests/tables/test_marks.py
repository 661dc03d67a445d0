"""Cells that are struck out, hidden, linked or set as code."""

import pytest

from sourcebook import Sourcebook

COSTS = """\
| [Vendor](v.html) | Team | Cost | Seats [hidden] |
|---|---|---|---|
| [Okta](https://okta.example/500) | Security | ~~$900 [struck out]~~ $100 | 1 |
| `vault` | Security | **$20** | 2 |
| Jira [hidden] | Ops | $3 | 3 |
| ~~Miro [struck out]~~ | ~~Ops [struck out]~~ | ~~$4,000 [struck out]~~ | ~~4 [struck out]~~ |
| Zoom | Sales | ~~$50 [struck out]~~ | 5 |
"""


@pytest.fixture(scope="module")
def costs(tmp_path_factory):
    with Sourcebook(tmp_path_factory.mktemp("costs")) as opened:
        opened.put("vendors", COSTS)
        yield opened


@pytest.mark.parametrize(
    ("question", "value", "notes"),
    [
        ("What is the total cost?", 123, {"struck out is left out", "Hidden rows are included (1)"}),
        ("What is the total cost of Okta and vault?", 120, {"struck out is left out"}),
        ("How many vendors are there?", 4, {"Hidden rows"}),
        ("Which vendor has the highest cost?", "Okta", {"Hidden rows"}),
        ("What is the total of seats in Security?", 3, {"The column Seats is hidden"}),
    ],
)
def test_only_what_a_cell_now_shows_is_computed_with(costs, question, value, notes):
    answer = costs.ask(question)
    assert answer.value == value and all(note in answer.text for note in notes)
    assert ("Hidden rows" in answer.text) == any("Hidden rows" in note for note in notes)


def test_a_struck_out_figure_is_not_the_value_of_a_lookup(costs):
    assert [costs.ask(f"What is the cost of {name}?").value for name in ("Okta", "Zoom")] == [100, None]
    assert costs.sql("SELECT Vendor FROM vendors WHERE Cost < 50").rows == [["vault"], ["Jira"]]
