"""A list item or code block means what its lead-in makes it mean, in the source and in the draft."""

import pytest

from sourcebook.answers.gate import Evidence, verify

RULES = """Visitors follow these rules:

1. In the laboratory, visitors must not:
   - Open the fume cupboards.
   - Take photographs.
2. Sign out at the front desk.

Never run this to free disk space:

```
rm -rf /var/lib/db
```

If the service does not start, run:

```
systemctl restart db
```
"""


@pytest.mark.parametrize(
    ("draft", "passed"),
    [
        ("Open the fume cupboards.", False),
        ("In the laboratory you should:\n\n- Take photographs.", False),
        ("Visitors must not:\n\n- Sign out at the front desk.", False),
        ("To free disk space, run:\n\n```\nrm -rf /var/lib/db\n```\n", False),
        ("Sign out at the front desk.", True),
        ("In the laboratory, visitors must not:\n\n- Take photographs.", True),
        ("In the laboratory, visitors may not:\n\n- Take pictures.", True),
        ("Never run this to free disk space:\n\n```\nrm -rf /var/lib/db\n```\n", True),
        ("```\nsystemctl restart db\n```\n", True),
    ],
)
def test_a_copy_passes_only_in_the_sense_that_its_lead_in_gives_it(models, draft, passed):
    verdict = verify(draft, models, evidence=[Evidence("1", RULES)], require_citations=False)
    assert (verdict.claims[-1].status == "supported") == passed


@pytest.mark.parametrize(
    "lead_in",
    ["To avoid spills:", "So that it does not spill:", "The rules include, but are not limited to:"],
)
def test_a_lead_in_with_a_not_that_forbids_nothing_can_be_left_out(check, lead_in):
    result = check("Keep the lid closed.", f"{lead_in}\n\n- Keep the lid closed.\n- Carry it level.")
    assert result.status == "supported"
