"""Fits the gate's weights on one part of each labelled set, and reports on the other.

    python calibration/fit_gate.py DATA fit      # prints WEIGHTS for answers/gate/scoring.py
    python calibration/fit_gate.py DATA report   # the committed gate, on the part not used for fitting

DATA holds grounding/{ragtruth-qa,scifact,summedits}/items.jsonl.gz and the files that
calibration/questions/sets.json names. Public items are split by a hash of their evidence; the changed
sentences are split by document.
"""

import argparse
import hashlib
import json
import statistics
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import mutations
import numpy as np
from mutations import Item
from remembering import RememberingModels

from sourcebook.answers.gate import Evidence, scoring, verify
from sourcebook.answers.gate.draft import Draft
from sourcebook.answers.gate.evidence import GivenEvidence
from sourcebook.answers.gate.framing import assertion
from sourcebook.answers.gate.judging import Case, Finding, judge
from sourcebook.answers.gate.reading import read_passage
from sourcebook.backends.models.registry import Models
from sourcebook.interfaces.evaluation.grounding import accuracy
from sourcebook.interfaces.evaluation.sets import records
from sourcebook.settings import Settings

PUBLIC = ("ragtruth-qa", "scifact", "summedits")
DOCUMENTS = "documents"
STEPS = 3000
RATE = 0.5
SHRINKAGE = 0.001


def public_items(data: Path) -> Iterator[Item]:
    for name in PUBLIC:
        for row in records(data / "grounding" / name / "items.jsonl.gz"):
            split = ("fit", "test")[hashlib.sha256(row["evidence"].encode()).digest()[0] % 2]
            change = "" if row["supported"] else "unsupported"
            yield Item(name, split, "public", change, row["claim"], Evidence("1", row["evidence"]))


def subject_items(split: str) -> Iterator[Item]:
    """One figure in three claims. They are too few and too alike to fit on, so they are only reported."""
    for row in records(mutations.HERE / "claims" / "subjects.jsonl"):
        for style in ("paraphrase", "other_subject", "near_copy") if row["split"] == split else ():
            change = "" if style == "paraphrase" else "subject"
            yield Item("subjects", split, style, change, row[style], Evidence("1", row["evidence"]))


def group(item: Item) -> str:
    return item.set if item.style == "public" else DOCUMENTS


def findings(item: Item, model: Any) -> list[Finding]:
    statements = Draft(item.claim, GivenEvidence([item.evidence])).statements
    cases = [Case(one, assertion(one)[0], [read_passage(item.evidence)]) for one in statements]
    return judge([case for case in cases if case.assertion], model)


def fit(items: list[Item], found: list[list[Finding]]) -> dict[str, float]:
    """Logistic regression on each item's weakest sentence, over the items that no hard check settled.

    Each set counts equally, and within a set so do its true and its false items.
    """
    sizes: dict[tuple[str, bool], int] = defaultdict(int)
    for item in items:
        sizes[group(item), not item.change] += 1
    rows, starts, labels, shares = [], [], [], []
    for item, results in zip(items, found, strict=True):
        weighed = [result.features for result in results if result.features]
        if weighed and all(result.features or result.status == "supported" for result in results):
            starts.append(len(rows))
            rows += [[values[name] for name in scoring.WEIGHTS] for values in weighed]
            labels.append(not item.change)
            shares.append(1 / sizes[group(item), not item.change])
    table, share = np.array(rows), np.array(shares) / sum(shares)
    owner = np.searchsorted(starts, np.arange(len(rows)), side="right")
    weights = np.zeros(table.shape[1])
    for _ in range(STEPS):
        weakest = table[np.lexsort((table @ weights, owner))[starts]]
        error = 1 / (1 + np.exp(-weakest @ weights)) - labels
        weights -= RATE * ((error * share) @ weakest + SHRINKAGE * weights)
    return dict(zip(scoring.WEIGHTS, weights.round(2).tolist(), strict=True))


def report(items: list[Item], models: Models) -> None:
    verdicts = [
        verify(item.claim, models, evidence=[item.evidence], require_citations=False) for item in items
    ]
    for name in PUBLIC:
        pairs = [(item, verdict) for item, verdict in zip(items, verdicts, strict=True) if item.set == name]
        figures = accuracy(
            [not item.change for item, _ in pairs],
            [verdict.passed for _, verdict in pairs],
            [min((claim.score for claim in verdict.claims), default=0) for _, verdict in pairs],
        )
        print(
            f"{name:12} {len(pairs):4} items ",
            "  ".join(f"{key} {value:.3f}" for key, value in figures.items()),
        )
    right = defaultdict(list)
    for item, verdict in zip(items, verdicts, strict=True):
        if item.set == "subjects":
            right["same figure", item.style].append(verdict.passed != bool(item.change))
        elif item.style != "public":
            change = item.change or "unchanged"
            rows = [(change, item.style), (change, "all")]
            if change.startswith(("number", "negation", "citation")):
                rows.append(("number, negation or citation", "all"))
            for row in rows:
                right[row].append(verdict.passed != bool(item.change))
    for (change, style), outcomes in sorted(right.items()):
        share = statistics.fmean(outcomes)
        print(f"{change:30} {style:13} {sum(outcomes):4} of {len(outcomes):4} right  {share:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("action", choices=["fit", "report"])
    parser.add_argument("--cache", type=Path, default=":memory:", help="a file to keep model outputs in")
    options = parser.parse_args()
    split = "fit" if options.action == "fit" else "test"
    items = [
        item for item in (*public_items(options.data), *mutations.build(options.data)) if item.split == split
    ]
    with closing(RememberingModels(Settings(), options.cache)) as models:
        if options.action == "fit":
            scoring.WEIGHTS.update(fit(items, [findings(item, models.entailment()) for item in items]))
            print("WEIGHTS =", json.dumps(scoring.WEIGHTS, indent=4))
        report([*items, *subject_items(split)], models)


if __name__ == "__main__":
    main()
