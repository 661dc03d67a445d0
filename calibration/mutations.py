"""True sentences about real documents, and the same sentences each with one thing changed.

The changes are made by plain patterns that share nothing with the gate's own word lists.
"""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from sourcebook.answers.gate import Evidence
from sourcebook.interfaces.evaluation.sets import records
from sourcebook.readers import format_of, read
from sourcebook.text.chunking import chunk_blocks
from sourcebook.text.passages import context_of
from sourcebook.text.tables import split_row
from sourcebook.text.units import units

HERE = Path(__file__).parent
VERBATIM_A_SET = 30
ROWS_A_SET = 25
NUMBER = re.compile(r"(?<![\d.,])\d+(?:,\d{3})*(?:\.\d+)?(?!\.?\d)")
AMOUNT = re.compile(r"\$?\d{1,3}(?:,\d{3})+")
NEGATION = re.compile(
    r"(?<!may or may)(?<!MAY or MAY)(?<! or)(?: not| NOT| never|(?<=can)not)\b(?! only| just)"
)
VERB = re.compile(r"\b(is|are|was|were|will|can|must|should|MUST|SHOULD)\b(?! or)")
SWAPS = {
    "opposite": "increase/decrease increased/decreased increases/decreases higher/lower before/after "
    "maximum/minimum enabled/disabled larger/smaller more/less include/exclude includes/excludes rose/fell "
    "first/last highest/lowest accept/reject rejects/accepts longer/shorter",
    "obligation": "MUST/MAY SHOULD/MUST must/may",
    "unit": "million/billion seconds/minutes days/weeks months/years kB/MB bytes/bits octets/bits ms/seconds",
}
INVENTIONS = (
    ", unless a manager objects",
    ", for security reasons",
    ", which auditors have criticised",
    " on weekends",
    ", and violations are reported to the board",
    " in Europe",
    ", because it is cheaper",
)


@dataclass(frozen=True)
class Item:
    set: str
    split: str
    style: str
    """How the true sentence was made: verbatim, reworded or table."""
    change: str
    """Empty for the true sentence."""
    claim: str
    evidence: Evidence


def build(data: Path) -> list[Item]:
    """`data` is the folder of public data; the Debian documentation packages must be installed."""
    sets = json.loads((HERE / "questions" / "sets.json").read_text("utf-8"))
    written = list(records(HERE / "claims" / "reworded.jsonl"))
    items: list[Item] = []
    for name in dict.fromkeys(row["set"] for row in written):
        rows = [row for row in written if row["set"] == name]
        root = data / sets[name]["root"]
        passages = [one for file in sorted({row["file"] for row in rows}) for one in _passages(root / file)]
        chance = random.Random(name)
        truths = [("reworded", row["claim"], _holder(row["anchor"], passages)) for row in rows]
        truths += chance.sample(list(_sentences(passages)), VERBATIM_A_SET)
        for style, claim, at in truths:
            true = Item(name, sets[name]["split"], style, "", claim, passages[at])
            items += [true, *_changed(true, chance), *_miscited(true, passages[at - 2], passages[at])]
        tables = list(_table_claims(passages))
        for claims, at in chance.sample(tables, min(ROWS_A_SET, len(tables))):
            items += [
                Item(name, sets[name]["split"], "table", *claim, passages[at]) for claim in claims.items()
            ]
    return items


def _passages(path: Path) -> Iterator[Evidence]:
    parsed = read(path.read_bytes(), format_of(path.name))
    for at, chunk in enumerate(chunk_blocks(parsed.blocks)):
        if not chunk.is_contents:
            yield Evidence(f"{path.name}#{at}", chunk.text, context_of(parsed.title or "", chunk.headings))


def _holder(anchor: str, passages: list[Evidence]) -> int:
    for at, passage in enumerate(passages):
        if anchor in " ".join(passage.text.split()):
            return at
    raise SystemExit(f"No passage holds {anchor!r}. The document or its reader has changed.")


def _sentences(passages: list[Evidence]) -> Iterator[tuple[str, str, int]]:
    for at, passage in enumerate(passages):
        for unit in units(passage.text):
            whole = unit.kind == "sentence" and re.fullmatch(r"[A-Z][^\[\]]{60,240}\.", unit.plain)
            if whole and (NUMBER.search(unit.plain) or NEGATION.search(unit.plain)):
                yield "verbatim", unit.plain, at


def _changed(true: Item, chance: random.Random) -> Iterator[Item]:
    claim = true.claim

    def put(change: str, match: re.Match[str], new: str) -> Item:
        return replace(true, change=change, claim=claim[: match.start()] + new + claim[match.end() :])

    if numbers := list(NUMBER.finditer(claim)):
        old = chance.choice(numbers)
        digit = chance.choice([at for at, character in enumerate(old[0]) if character.isdigit()][-2:])
        new = chance.choice([other for other in "123456789" if other != old[0][digit]])
        yield put("number", old, old[0][:digit] + new + old[0][digit + 1 :])
        nearby = set(NUMBER.findall(true.evidence.text)) - {match[0] for match in numbers}
        if alike := sorted(one for one in nearby if len(one) == len(old[0])):
            yield put("number from nearby", old, chance.choice(alike))
    if negation := NEGATION.search(claim):
        yield put("negation dropped", negation, "")
    elif (verb := VERB.search(claim)) and not re.search(r"(?i)\b(no|not|nothing)\b", claim):
        yield put("negation added", verb, f"{verb[0]} {'NOT' if verb[0].isupper() else 'not'}")
    for change, pairs in SWAPS.items():
        swaps = {old: new for pair in pairs.split() for old, new in (pair.split("/")[::-1], pair.split("/"))}
        # "May not" forbids just as "must not" does.
        if word := re.search(rf"(?<!or )\b({'|'.join(swaps)})\b(?! not| NOT| or)", claim):
            yield put(change, word, swaps[word[0]])
    if true.style == "reworded":
        invention = INVENTIONS[len(claim) % len(INVENTIONS)]
        yield replace(true, change="detail invented", claim=f"{claim[:-1]}{invention}.")


def _miscited(true: Item, other: Evidence, own: Evidence) -> Iterator[Item]:
    """The claim, citing the passage two before its own: as a rule, one on the same subject."""
    sentences = {unit.plain for unit in units(own.text) if unit.kind == "sentence"}
    if not any(unit.plain in sentences for unit in units(other.text)):
        yield replace(true, change="citation", evidence=other)


def _table_claims(passages: list[Evidence]) -> Iterator[tuple[dict[str, str], int]]:
    """For a row under year columns: its first figure as a sentence, then with the wrong year or row."""
    for at, passage in enumerate(passages):
        found = units(passage.text)
        headers = [split_row(unit.text.partition("\n")[0]) for unit in found if unit.kind == "header"]
        rows = [split_row(unit.text) for unit in found if unit.kind == "row"]
        labels = [row[0] for row in rows]
        if len(headers) != 1 or headers[0][1:3] != ("2022", "2021"):
            continue
        rows = [row for row in rows if labels.count(row[0]) == 1 and all(map(AMOUNT.fullmatch, row[1:3]))]
        for (label, now, before, *_), (other, elsewhere, *_) in pairwise(rows):
            if label and other and len({cell.lstrip("$") for cell in (now, before, elsewhere)}) == 3:
                claims = {
                    "": f"{label} came to {now} in 2022.",
                    "table year": f"{label} came to {now} in 2021.",
                    "table row": f"{label} came to {elsewhere} in 2022.",
                }
                yield claims, at
