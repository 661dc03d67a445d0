import pytest

TEXT = """The deposit is returned within ~~30 days [struck out]~~ 10 days.
~~Dogs may stay overnight [struck out]~~.
Parking is ~~not [struck out]~~ free. The sauna opens in May [hidden].

| Service | Rate |
|---|---|
| Courier | ~~40 euros [struck out]~~ |
| Storage | ~~12 [struck out]~~ 15 euros |"""


@pytest.mark.parametrize(
    "claim",
    [
        "The deposit is returned within 30 days.",
        'The deposit comes back "within 30 days".',
        "Dogs may stay overnight.",
        "Guests can keep a dog with them for the night.",
        "Parking is not free.",
        "The courier costs 40 euros.",
        "Storage costs 12 euros.",
    ],
)
def test_a_claim_that_rests_on_struck_out_words_fails(check, claim):
    assert check(claim, TEXT).status in ("unsupported", "contradicted")


@pytest.mark.parametrize(
    "claim",
    [
        "The deposit is returned within 10 days.",
        "The deposit is returned within ~~30 days [struck out]~~ 10 days.",
        "You get the deposit back within 10 days.",
        "Parking is free.",
        "Storage costs 15 euros.",
        "The sauna opens in May [hidden].",
    ],
)
def test_the_current_words_and_a_copy_with_its_marks_pass(check, claim):
    assert check(claim, TEXT).status == "supported"
