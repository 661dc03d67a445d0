import pytest

from sourcebook.text.contradictions import compare_statements


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Logs are kept for 30 days.", "Logs are kept for 90 days.", "contradictory"),
        ("Backups run on Mondays.", "Backups run on Friday.", "contradictory"),
        ("Guests may stay 2 nights.", "Guests may not stay 2 nights.", "contradictory"),
        ("Badges are optional.", "Badges are mandatory.", "contradictory"),
        ("Logs are kept for 2 weeks.", "Logs are kept for 14 days.", "consistent"),
        ("In 2022 we had 500 staff.", "In 2023 we had 600 staff.", "different"),
        ("See Section 4 for fees.", "See Section 5 for fees.", "different"),
        ("The office is in Oslo.", "The office is in Rome.", "unknown"),
    ],
)
def test_two_statements_compare_alike_in_either_order(first, second, expected):
    assert compare_statements(first, second) == compare_statements(second, first) == expected
