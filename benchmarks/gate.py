"""How long `verify` takes on a five-sentence draft once it is warm, and how much memory the process needs.

    python benchmarks/gate.py [--rounds 3]

The drafts cite the example handbook. The best round counts.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import best_time, peak_megabytes

from sourcebook import Sourcebook

HANDBOOK = Path(__file__).parent.parent / "examples" / "handbook"
# Each reworded sentence, with the words that find the passage it cites.
SENTENCES = {
    "You can fly premium economy if one flight is over six hours": "Premium economy",
    "A hotel abroad can cost as much as $240 a night": "Hotel per night",
    "You get $1,200 each calendar year to spend on things like courses": "learning budget",
    "A $2,000 claim has to be signed off by your head of department": "Head of department",
    "File your claim no later than 30 days after buying something": "Submit expense claims",
}


def measure(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as store, Sourcebook(store) as book:
        book.add(HANDBOOK)
        hits = [book.search(f'"{words}"', mode="lexical").items[0] for words in SENTENCES.values()]
        drafts = {
            "reworded and cited": [
                f"{one} [{hit.citation}]." for one, hit in zip(SENTENCES, hits, strict=True)
            ],
            "reworded, uncited": [f"{one}." for one in SENTENCES],
            "quoted": [f"Nobody may approve their own claim [{hits[3].citation}]."] * len(SENTENCES),
        }
        for name, sentences in drafts.items():
            draft = " ".join(sentences)
            claims = book.verify(draft).claims
            started = time.process_time()
            seconds = best_time(rounds, lambda draft=draft: book.verify(draft))
            cpu = (time.process_time() - started) / rounds
            found = sum(claim.status == "supported" or bool(claim.supported_by) for claim in claims)
            print(
                f"{name:20} {seconds:5.2f} s, {cpu:5.2f} s of CPU; support found for {found} of {len(claims)}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    with ThreadPoolExecutor(1) as pool:
        measured = pool.submit(measure, parser.parse_args().rounds)
        peak = peak_megabytes(os.getpid(), lambda: not measured.done())
        measured.result()
    print(f"peak memory {peak:,.0f} MB")


if __name__ == "__main__":
    main()
