import pytest
from hypothesis import given
from hypothesis import strategies as st

from sourcebook.answers.gate import Evidence, verify
from sourcebook.text.quantities import find_quantities

REPORT = """(Dollars in millions)

| Years ended December 31, | 2022 | 2021 |
|---|---|---|
| Revenues | $66,608 | $62,286 |
| Service revenues | 10,715 | 10,900 |
| Research expense | 2,852 | 2,249 |
"""
VENDORS = """| Vendor | Owner | Notice (days) | Seats |
|---|---|---|---|
| Northwind | Finance | 30 | 45 |
| Contoso | Security | 60 | 12 |
"""


@pytest.mark.parametrize(
    ("claim", "text"),
    [
        ("The limit is 2500 dollars.", "The limit is $2,500."),
        ("The limit is two thousand five hundred dollars.", "The limit is USD 2,500.00."),
        ("The limit is €2,500.50.", "The limit is 2.500,50 €."),
        ("Refunds take fourteen days.", "Refunds take 14 days."),
        ("Refunds take 21 days.", "Refunds take twenty-one days."),
        ("Refunds take two weeks.", "Refunds take 14 days."),
        ("A parcel may weigh up to 11 pounds.", "A parcel may weigh up to 5 kg."),
        ("The fee is 50 pounds.", "The fee is £50."),
        ("The depot is 8 km from the port.", "The depot is 5 miles from the port."),
        ("Store it below 77 °F.", "Store it below 25 °C."),
        ("The timer is 90s.", "The timer is 90 seconds."),
        ("The session ends after 1 hour.", "The session ends after an hour."),
        ("Sales grew 24%.", "Sales grew 24 percent."),
        ("Sales were $1.3 billion.", "Sales were $1,283 million."),
        ("The firm has about 150,000 staff.", "The firm has 156,000 staff."),
        ("The repair costs $5 million to $7 million.", "The repair costs $5 to $7 million."),
        ("The contract ends on 2024-03-05.", "The contract ends on March 5, 2024."),
        ("The contract ends on 5th March 2024.", "The contract ends on 03/05/2024."),
        ("The contract ends in March 2024.", "The contract ends on Mar. 5, 2024."),
        ("Handover is at 5 pm.", "Handover is at 17:00."),
        ("Sales rose in Q3.", "Sales rose in the third quarter."),
        ("The uplink port is gi0/0/1.", "The uplink is on port Gi0/0/1."),
        ("Income was $528 million in 2021.", "Income was $881 million in 2022 and $528 million in 2021."),
        ("Revenues were $66.6 billion in 2022.", REPORT),
        ("Revenues rose from $62,286 million in 2021 to $66,608 million in 2022.", REPORT),
        ("Service revenues were $10,715 million in 2022.", REPORT),
        ("Contoso needs 60 days of notice.", VENDORS),
        ("The owner of Contoso is Security.", VENDORS),
    ],
)
def test_a_figure_passes_however_it_is_written(check, claim, text):
    result = check(claim, text)
    assert result.status == "supported", result.reason
    assert result.quote in text


@pytest.mark.parametrize(
    ("claim", "text", "reason"),
    [
        ("Refunds take 40 days.", "Refunds take fourteen days.", "40 days"),
        ("Refunds take 14 weeks.", "Refunds take 14 days.", "14 weeks"),
        ("The limit is €2,500.", "The limit is $2,500.", "€2,500"),
        ("The limit is $250.", "The limit is $2,500.", "$250"),
        ("A parcel may weigh up to 5 pounds.", "A parcel may weigh up to 5 kg.", "5 pounds"),
        ("The depot is 9 km from the port.", "The depot is 5 miles from the port.", "9 km"),
        ("Store it below 25 °F.", "Store it below 25 °C.", "25 °F"),
        ("The default is 1.", "The default is -1.", "figure 1"),
        ("Sales were $1,283 billion.", "Sales were $1,283 million.", "billion"),
        ("Sales were $1.4 billion.", "Sales were $1,283 million.", "1.4"),
        ("It needs Python 3.1.", "It needs Python 3.11.", "3.1"),
        ("It needs release 2.4.1.", "It needs release 2.4.10.", "2.4.1"),
        ("The contract ends on April 5, 2024.", "The contract ends on March 5, 2024.", "April 5"),
        ("Handover is at 5 am.", "Handover is at 17:00.", "5 am"),
        ("See ticket DEC-0055 for the reason.", "See ticket DEC-0054 for the reason.", "DEC-0055"),
        ("The gateway is 10.0.0.12.", "The gateway is 10.0.0.1.", "10.0.0.12"),
        ("Pass --force to skip it.", "Pass --force-with-lease to skip it.", "--force"),
        ("上限是30天。", "上限是14天。", "30"),
        ("Revenues were $66,608 billion in 2022.", REPORT, "billion"),
        ("Contoso needs 60 weeks of notice.", VENDORS, "60 weeks"),
    ],
)
def test_a_wrong_figure_fails_with_its_reason(check, claim, text, reason):
    result = check(claim, text)
    assert result.status in ("unsupported", "contradicted")
    assert reason in result.reason


@pytest.mark.parametrize(
    ("claim", "text", "instead"),
    [
        ("Meals are capped at $200.", "Meals are capped at $60. Hotels are capped at $200.", "$60"),
        (
            "Income was $881 million in 2021.",
            "Income was $881 million in 2022 and $528 million in 2021.",
            "$528",
        ),
        ("Revenues were $66,608 million in 2021.", REPORT, "$62,286"),
        ("Revenues were $62,286 million in 2022 and $66,608 million in 2021.", REPORT, "$66,608"),
        ("Revenues were $10,715 million in 2022.", REPORT, "$66,608"),
        ("Service revenues were $66,608 million in 2022.", REPORT, "10,715"),
        ("Revenues fell from $62,286 million in 2021 to $66,608 million in 2022.", REPORT, "$66,608"),
        ("Contoso needs 30 days of notice.", VENDORS, "60"),
        ("Contoso has 60 seats.", VENDORS, "12"),
        ("Northwind has 12 seats and Contoso has 45 seats.", VENDORS, "45"),
        ("The owner of Contoso is Finance.", VENDORS, "Security"),
    ],
)
def test_a_value_from_another_place_is_contradicted_with_the_right_one(check, claim, text, instead):
    result = check(claim, text)
    assert result.status == "contradicted"
    assert instead in result.quote


def test_a_cell_does_not_support_a_claim_about_something_else(check):
    assert check("Security has 12 engineers.", VENDORS).status in ("unsupported", "contradicted")


def test_plain_words_find_the_figure_of_a_camel_case_name(check):
    text = "The default for the ConnectRetryTime is 120 seconds. The default for the HoldTime is 90 seconds."
    assert check("The default hold time is 90 seconds.", text).status == "supported"
    assert check("The default hold time is 120 seconds.", text).status == "contradicted"


def test_the_title_can_supply_a_name_and_a_year(check):
    claim, text = "Acme employed 900 people in 2022.", "We employed 900 people."
    assert check(claim, text, "Acme annual report 2022").status == "supported"
    assert check(claim, text, "Acme annual report 2021").status != "supported"


@given(st.integers(0, 10**12))
def test_grouping_does_not_change_a_number(number):
    (plain,), (grouped,) = find_quantities(f"is {number}."), find_quantities(f"is {number:,}.")
    assert plain.number == grouped.number == number


@pytest.mark.parametrize(
    ("text", "other_subject", "paraphrase"),
    [
        (
            "Passwords expire after 90 days.",
            "The probation period ends after 90 days.",
            "Login secrets stop being valid after 90 days.",
        ),
        (
            "Uploads are limited to 100 MB.",
            "The cache holds at most 100 MB.",
            "The size limit for an upload is 100 MB.",
        ),
        (
            "Soak the beans for 12 hours.",
            "A shift may last for up to 12 hours.",
            "The beans need 12 hours of soaking.",
        ),
    ],
)
def test_a_shared_figure_does_not_carry_a_claim_on_another_subject(check, text, other_subject, paraphrase):
    wrong = check(other_subject, text)
    assert (wrong.status, wrong.supported_by) == ("unsupported", None) and wrong.score < 0.5
    assert check(paraphrase, text).status == "supported"


def test_a_passage_with_only_the_figure_is_not_offered_as_support(models):
    evidence = [Evidence("doc#0", "Uploads are limited to 100 MB.")]
    (claim,) = verify("The cache holds at most 100 MB.", models, evidence=evidence).claims
    assert (claim.status, claim.supported_by) == ("uncited", None)


@pytest.mark.parametrize(
    ("claim", "text", "passed"),
    [
        ("Keys should have at least 2048 bits.", "The size of a key is in bits. Use 2048 or higher.", True),
        ("Dinner cost $80, which is over the limit.", "The limit for dinner is $75.", True),
        ("Dinner cost $70, which is over the limit.", "The limit for dinner is $75.", False),
    ],
)
def test_a_figure_that_does_not_flatly_differ_is_left_to_the_model(check, claim, text, passed):
    result = check(claim, text)
    assert result.score > 0
    assert (result.status == "supported") == passed
