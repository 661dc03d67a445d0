"""The gate's accuracy on the model-labelled claims that its scoring layer was not fitted on."""

from pathlib import Path

from sourcebook.answers.gate import Evidence, verify
from sourcebook.interfaces.evaluation.sets import records

WRITTEN = Path(__file__).parents[2] / "calibration" / "claims" / "written.jsonl"


def test_true_claims_pass_and_false_ones_are_caught(models):
    passed = {True: [], False: []}
    for passage in [one for one in records(WRITTEN) if one["split"] == "test"][::2]:
        evidence = [Evidence("1", passage["evidence"])]
        for row in passage["claims"]:
            verdict = verify(row["claim"], models, evidence=evidence, require_citations=False)
            passed[row["supported"]].append(verdict.passed)
    assert sum(passed[True]) / len(passed[True]) > 0.88
    assert sum(passed[False]) / len(passed[False]) < 0.2
