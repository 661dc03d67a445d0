"""An input at a limit works, and one far past it is refused, both within a cap on memory and time."""

import re
from pathlib import Path

import pytest
from torture import limits
from torture.children import Child
from torture.limits import REFUSED, ROWS

from sourcebook.settings import PREFIX
from sourcebook.text.limits import LIMITS

SECONDS_TO_WORK, SECONDS_TO_REFUSE = 300, 60
PAGE = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
STATED = {
    name: (number, unit, setting)
    for name, number, unit, setting in re.findall(
        r"(?m)^\| (.+?) \| (?:About )?([\d,]+) ?(\w*)[^|]*\| (?:`(\w+)` )?\|", PAGE
    )
}
UNITS = {"KB": 2**10, "MB": 2**20, "GB": 2**30, "million": 10**6}

each_limit = pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, id=row.attempt.__name__, marks=() if row.is_cheap else pytest.mark.full)
        for name, row in ROWS.items()
        if row.attempt
    ],
)


def test_the_page_states_the_limits_of_the_code():
    stated = {name: int(n.replace(",", "")) * UNITS.get(unit, 1) for name, (n, unit, _) in STATED.items()}
    assert stated == {name: row.value for name, row in ROWS.items()}
    assert [key for key in LIMITS if f'LIMITS["{key}"]' not in Path(limits.__file__).read_text()] == []
    for number, _, setting in filter(lambda row: row[2], STATED.values()):
        assert f"{limits.DEFAULTS[setting.removeprefix(PREFIX).lower()]:,}" == number


@each_limit
def test_an_input_at_the_limit_works(name, tmp_path):
    outcome = Child(limits.attempt, name, ROWS[name].value, tmp_path).outcome(SECONDS_TO_WORK)
    assert outcome.code == 0, outcome.out + outcome.err


@each_limit
def test_an_input_far_past_the_limit_is_refused_with_the_limit(name, tmp_path):
    outcome = Child(limits.attempt, name, ROWS[name].far, tmp_path).outcome(SECONDS_TO_REFUSE)
    assert (outcome.code, outcome.err) == (REFUSED, ""), outcome.err
    number, _, setting = STATED[name]
    assert number in outcome.out or f"{ROWS[name].value:,}" in outcome.out
    assert setting in outcome.out and len(outcome.out) < 500
