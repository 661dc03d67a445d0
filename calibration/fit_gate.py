"""Fits the gate's scoring layer on one part of each labelled set, and reports on the other.

    python calibration/fit_gate.py DATA fit      # writes answers/gate/layer.json
    python calibration/fit_gate.py DATA report   # the committed gate, on the part not used for fitting

DATA holds grounding/, natural/ and the files that calibration/questions/sets.json names. The model takes
about a second an item, so the larger sets are sampled, and --cache keeps its outputs between runs.
"""

import argparse
import hashlib
import json
import math
import random
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import mutations
import numpy as np
from mutations import Item
from remembering import remembered_outputs

from sourcebook.answers.gate import Evidence, scoring, verify
from sourcebook.answers.gate.draft import Draft
from sourcebook.answers.gate.evidence import GivenEvidence
from sourcebook.answers.gate.framing import assertion
from sourcebook.answers.gate.judging import Case, judge
from sourcebook.answers.gate.passages import read_passage
from sourcebook.answers.gate.scoring import Signals
from sourcebook.backends.models.registry import Models
from sourcebook.interfaces.evaluation.grounding import accuracy
from sourcebook.interfaces.evaluation.sets import records
from sourcebook.settings import Settings

# How many items of each public set to fit on, and to report on.
SAMPLES = {
    "ragtruth-qa": {"fit": 200, "test": 160},
    "scifact": {"fit": 140, "test": 100},
    "contractnli": {"fit": 80, "test": 100},
    "summedits": {"fit": 0, "test": 80},
    "fever-symmetric": {"fit": 0, "test": 200},
}
CHANGED_SAMPLE = {"fit": 200, "test": 350}
NATURAL = {"handbook": "fit", "manual": "fit", "runbooks": "test", "policies": "test"}
SETS = ("natural", "written", "changed", *SAMPLES)
# Chosen by cross-validation on the fitting part.
STATE_PENALTY = 300.0
FEATURE_PENALTY = 1.0
NEWTON_STEPS = 12


def labelled(name: str, split: str, kind: str, row: dict, evidence: str) -> Item:
    return Item(name, split, kind, "" if row["supported"] else kind, row["claim"], Evidence("1", evidence))


def public_items(data: Path, name: str, split: str) -> Iterator[Item]:
    """Yield as many true items as false ones. Items that share a group or an evidence text share a split."""

    def digest(text: object) -> bytes:
        return hashlib.sha256(str(text).encode()).digest()

    rows = sorted(records(data / "grounding" / name / "items.jsonl.gz"), key=lambda row: digest(row["id"]))
    rows = [row for row in rows if ("fit", "test")[digest(row.get("group", row["evidence"]))[0] % 2] == split]
    for label in (True, False):
        for row in [row for row in rows if row["supported"] == label][: SAMPLES[name][split] // 2]:
            yield labelled(name, split, "public", row, row["evidence"])


def natural_items(data: Path) -> Iterator[Item]:
    for corpus, split in NATURAL.items():
        folder = data / "natural" / corpus
        for row in records(folder / "claims.jsonl"):
            first, last = row["lines"]
            lines = (folder / "docs" / row["file"]).read_text("utf-8").split("\n")
            yield labelled("natural", split, row["kind"], row, "\n".join(lines[first - 1 : last]))


def written_items() -> Iterator[Item]:
    for passage in records(mutations.HERE / "claims" / "written.jsonl"):
        for row in passage["claims"]:
            yield labelled("written", passage["split"], row["kind"], row, passage["evidence"])


def items_of(data: Path, name: str, split: str) -> list[Item]:
    if name in SAMPLES:
        return list(public_items(data, name, split))
    if name == "changed":
        items = [item for item in mutations.build(data) if item.split == split]
        random.Random(0).shuffle(items)
        return items[: CHANGED_SAMPLE[split]]
    return [
        item
        for item in (natural_items(data) if name == "natural" else written_items())
        if item.split == split
    ]


def examples(item: Item, models: Models) -> list[Signals]:
    """Return every sentence of a true item, and the weakest of a false one that no hard check fails."""
    statements = Draft(item.claim, GivenEvidence([item.evidence])).statements
    cases = [Case(one, assertion(one), [read_passage(item.evidence)]) for one in statements]
    findings = judge([case for case in cases if case.assertion], models)
    signals = [finding.signals for finding in findings if finding.signals]
    if not item.change:
        return signals
    if any(finding.status != "supported" and not finding.signals for finding in findings):
        return []
    return sorted(signals, key=lambda one: one.reading.entailment)[:1]


def fit(signals: list[Signals], labels: list[bool], sets: list[str]) -> dict:
    """Fit a penalised logistic regression, in which the true and the false items of a set count equally."""
    names = list(signals[0].features())
    states = np.array([one.reading.state for one in signals], dtype=float)
    mean, spread = states.mean(axis=0), states.std(axis=0)
    inputs = np.hstack([[list(one.features().values()) for one in signals], (states - mean) / spread])
    sizes, classes = Counter(sets), Counter(zip(sets, labels, strict=True))
    shares = np.array(
        [sizes[name] / classes[name, label] / 2 for name, label in zip(sets, labels, strict=True)]
    )
    penalty = np.array([FEATURE_PENALTY] * len(names) + [STATE_PENALTY] * len(mean))
    weights = np.zeros(len(penalty))
    for _ in range(NEWTON_STEPS):
        predicted = 1 / (1 + np.exp(-inputs @ weights))
        gradient = inputs.T @ (shares * (predicted - labels)) + penalty * weights
        curvature = (inputs.T * (shares * predicted * (1 - predicted))) @ inputs + np.diag(penalty)
        weights -= np.linalg.solve(curvature, gradient)
    features, state = dict(zip(names, weights.tolist(), strict=False)), weights[len(names) :] / spread
    features["bias"] -= state @ mean
    return {
        "model": signals[0].reading.model,
        "features": {name: round(weight, 4) for name, weight in features.items()},
        "state": state.round(5).tolist(),
    }


def report(name: str, items: list[Item], models: Models) -> None:
    verdicts = [
        verify(item.claim, models, evidence=[item.evidence], require_citations=False) for item in items
    ]
    labels, passed = [not item.change for item in items], [verdict.passed for verdict in verdicts]
    figures = accuracy(
        labels, passed, [min((one.score for one in each.claims), default=1) for each in verdicts]
    )
    rates = (figures["supported_passed"], sum(labels)), (figures["unsupported_caught"], labels.count(False))
    figures["standard_error"] = math.sqrt(sum(rate * (1 - rate) / count for rate, count in rates)) / 2
    print(f"{name}: {len(items)} items ", "  ".join(f"{key} {value:.3f}" for key, value in figures.items()))
    right = defaultdict(list)
    for item, is_passed in zip(items, passed, strict=True):
        right[f"false, {item.change}" if item.change else f"true, {item.style}"].append(
            is_passed != bool(item.change)
        )
    for kind, outcomes in sorted(right.items()) if name not in SAMPLES else ():
        print(f"    {kind:36} {sum(outcomes):4} of {len(outcomes):4} right  {statistics.fmean(outcomes):.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("action", choices=["fit", "report"])
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--cache", type=Path, help="a folder to keep model outputs in")
    options = parser.parse_args()
    models = Models(Settings())
    with remembered_outputs(options.cache) if options.cache else nullcontext():
        if options.action == "report":
            for name in options.sets:
                report(name, items_of(options.data, name, "test"), models)
            return
        rows = [
            (signals, not item.change, name)
            for name in options.sets
            for item in items_of(options.data, name, "fit")
            for signals in examples(item, models)
        ]
    scoring.LAYER_FILE.write_text(json.dumps(fit(*map(list, zip(*rows, strict=True)))) + "\n")


if __name__ == "__main__":
    main()
