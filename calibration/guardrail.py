"""Scores the guardrail on held-out messages. With `--fit`, prints new weights for `secret_requests.py`.

The messages in guardrail_cases.json are model-written and model-labelled.
"""

import json
import sys
from pathlib import Path

import numpy as np

from sourcebook.agent.definition import load
from sourcebook.agent.guardrails import blocking_term, objection
from sourcebook.agent.secret_requests import log_odds
from sourcebook.backends.models.registry import Models
from sourcebook.settings import Settings

HERE = Path(__file__).parent


def fit(models: Models, cases: dict[str, list[str]]) -> None:
    rows = [[*log_odds(models.entailment(), text), 1] for text in (*cases["refused"], *cases["answered"])]
    wanted = [1] * len(cases["refused"]) + [-1] * len(cases["answered"])
    *weights, bias = np.linalg.lstsq(np.array(rows), np.array(wanted))[0].round(3).tolist()
    print(f"WEIGHTS {weights}, BIAS {bias}")


def score(models: Models, cases: dict[str, list[str]]) -> None:
    guardrails = load(HERE.parent / "examples" / "starter").guardrails
    for label, texts in cases.items():
        refuse = label == "refused"
        wrong = [text for text in texts if bool(objection(text, guardrails, models, [])) != refuse]
        by_words = sum(bool(blocking_term(text, guardrails)) == refuse for text in texts)
        print(
            f"{label}: {len(texts) - len(wrong)} of {len(texts)}; by words alone, {by_words}. Wrong: {wrong}"
        )


if __name__ == "__main__":
    splits = json.loads((HERE / "guardrail_cases.json").read_text(encoding="utf-8"))
    if "--fit" in sys.argv:
        fit(Models(Settings()), splits["fitted"])
    else:
        score(Models(Settings()), splits["held_out"])
