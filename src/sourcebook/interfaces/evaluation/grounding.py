"""Scores the gate on labelled claims: items.jsonl[.gz], with `claim`, `evidence` and `supported`."""

import statistics
import time
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sourcebook.core.book import Sourcebook
from sourcebook.errors import InvalidArgumentError, ReadError
from sourcebook.interfaces.evaluation import sets
from sourcebook.records import Progress
from sourcebook.text.limits import check_text

ITEMS = "items.jsonl"


def score_gate(
    book: Sourcebook, folder: Path, limit: int | None = None, progress: Progress | None = None
) -> dict[str, float | None]:
    """Verify each item. It passes if all its sentences do, and has the score of its weakest one."""
    path = sets.require(folder, ITEMS)
    items = sets.spread(list(sets.records(path, "claim", "evidence", "supported", check=_check_item)), limit)
    labels = [item["supported"] for item in items]
    if len(set(labels)) < 2:
        raise ReadError(f"The items taken from {path} must include supported and unsupported ones.")
    passed, scores, seconds = [], [], []
    for done, item in enumerate(items, 1):
        started = time.perf_counter()
        verdict = book.verify(item["claim"], evidence=item["evidence"])
        seconds.append(time.perf_counter() - started)
        passed.append(verdict.passed)
        checked = [claim.score for claim in verdict.claims if claim.status != "not_a_claim"]
        scores.append(min(checked, default=float(verdict.passed)))
        if progress:
            progress("Verifying", done, len(items))
    return {
        "items": len(items),
        **accuracy(labels, passed, scores),
        "median_ms": statistics.median(seconds) * 1000,
    }


def _check_item(item: dict[str, Any]) -> None:
    check_text("`claim`", item["claim"])
    for text in item["evidence"] if isinstance(item["evidence"], list) else [item["evidence"]]:
        check_text("`evidence`", text)
    if item["supported"] not in (True, False):
        raise InvalidArgumentError("`supported` must be true or false.")


def accuracy(labels: Sequence[bool], passed: Sequence[bool], scores: Sequence[float]) -> dict[str, float]:
    """Compute the measures. AUC is the chance that a supported item outscores an unsupported one."""
    kept = statistics.fmean(ok for label, ok in zip(labels, passed, strict=True) if label)
    caught = statistics.fmean(not ok for label, ok in zip(labels, passed, strict=True) if not label)
    false = sorted(score for label, score in zip(labels, scores, strict=True) if not label)
    true = [score for label, score in zip(labels, scores, strict=True) if label]
    beaten = statistics.fmean(bisect_left(false, score) + bisect_right(false, score) for score in true) / 2
    return {
        "balanced_accuracy": (kept + caught) / 2,
        "auc": beaten / len(false),
        "supported_passed": kept,
        "unsupported_caught": caught,
    }
