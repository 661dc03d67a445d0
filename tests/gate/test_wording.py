import pytest

CACHE = "A cache MUST NOT store a partial response. The client MAY retry the request."
RESTART = """Drain the node first.

```
$ ctl drain web-1 --grace 30
ctl restart web-1
```

Then run `ctl check --all`."""
UNPAID = "## What we do not reimburse\n\n- Parking tickets\n- Lounge memberships"
SAFETY = "| Service | Safe to restart |\n|---|---|\n| search | Yes |\n| billing | No |"


@pytest.mark.parametrize(
    ("claim", "text"),
    [
        ("The company doesn't reimburse alcohol.", "Alcohol is never reimbursed."),
        ("Smoking is not allowed on site.", "Smoking is prohibited on site."),
        ("Caches must not store partial responses.", CACHE),
        ("Clients may retry a request.", CACHE),
        ("Parking tickets are not reimbursed.", UNPAID),
        ("Billing is not safe to restart.", SAFETY),
        ("Costs rose in the spring.", "Costs increased in the spring."),
        ("According to the handbook, receipts are required.", "Every claim requires a receipt."),
        ("The policy says “meals are … capped”.", "Meals are strictly capped by the policy."),
        ("Afterwards, run `ctl check --all`.", RESTART),
        ("```sh\nctl drain web-1 --grace 30\nctl restart web-1\n```", RESTART),
        ("```\nctl check --all\n```", RESTART),
        ("酒类不予报销。", "餐费可以报销。酒类不予报销。"),
    ],
)
def test_a_faithful_claim_passes(check, claim, text):
    result = check(claim, text)
    assert result.status == "supported", result.reason


@pytest.mark.parametrize(
    ("claim", "text", "reason"),
    [
        ("Alcohol is reimbursed.", "Alcohol is never reimbursed.", "drops a negation"),
        ("Taxis aren't reimbursed after ten.", "Taxis are reimbursed after ten.", "aren't"),
        ("Caches can store partial responses.", CACHE, "otherwise"),
        ("The client MUST retry the request.", CACHE, '"MAY"'),
        ("Clients are required to retry the request.", CACHE, "otherwise"),
        ("In the spring, costs fell.", "Costs increased in the spring.", "otherwise"),
        ("Rotate the key after the release.", "Rotate the key before the release.", '"before"'),
        ("An old token is valid for reads.", "An old token is invalid for reads.", '"invalid"'),
        ("We reimburse parking tickets.", UNPAID, "otherwise"),
        ("Billing is safe to restart.", SAFETY, "otherwise"),
        (
            "Desks are issued by the IT team.",
            "Buy your own desks. Laptops are issued by the IT team.",
            "Laptops",
        ),
        ("Then run `ctl check --ALL`.", RESTART, "which has --all"),
        ("Then run `ctl restart web`.", RESTART, "which has web-1"),
        ("Backups are stored in Dublin.", "Backups are stored in Oslo.", '"Oslo"'),
        ("Der Antrag wird schriftlich gestellt.", "Der Antrag wird nicht schriftlich gestellt.", "negation"),
    ],
)
def test_a_reversal_is_contradicted_with_the_sentence_that_says_otherwise(check, claim, text, reason):
    result = check(claim, text)
    assert result.status == "contradicted"
    assert reason in result.reason
    assert result.quote in text


@pytest.mark.parametrize(
    ("claim", "text", "reason"),
    [
        (
            'The policy says "meals are tightly capped".',
            "Meals are strictly capped by the policy.",
            "quotation",
        ),
        ("```\nctl drain web-1\n```", RESTART, "as written"),
        ("```\nctl restart web-1\nctl drain web-1 --grace 30\n```", RESTART, "out of order"),
        ("Parental leave lasts for months.", "Meals are capped by the policy.", "Parental"),
        ("Meals are capped, and managers get a company car.", "Meals are capped by the policy.", "car"),
        ("Ports " + "1 2 3 " * 11 + "are open.", "Ports 1 2 3 are open.", "quoted whole"),
        ("酒类予报销。", "酒类不予报销。", "script"),
    ],
)
def test_what_the_passage_does_not_say_is_unsupported(check, claim, text, reason):
    result = check(claim, text)
    assert result.status == "unsupported"
    assert reason in result.reason


def test_an_unsupported_claim_quotes_the_nearest_sentence_only_if_it_is_on_its_subject(check):
    text = "Meals are capped by the policy."
    assert check("Meals are capped, and managers get a company car.", text).quote == text
    assert check("Parental leave lasts for months.", text).quote is None
