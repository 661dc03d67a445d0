"""Replace secrets with `<REDACTED:type>` and count them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Literal, NamedTuple, Self, TypeVar

from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed
from sourcebook.text.credential_rules import (
    CREDENTIAL_RULES,
    SETTING_VALUE,
    is_credentials_file,
    kubernetes_secrets,
)
from sourcebook.text.custom_patterns import CustomPattern
from sourcebook.text.inline import blank_backticks
from sourcebook.text.secret_rules import CONFIGURATION_CUE, RULES, Rule

T = TypeVar("T")

DEVICE_TYPES = (
    "enable_secret",
    "user_secret",
    "username_adjacent",
    "snmp_community",
    "aaa_key",
    "routing_auth_key",
    "pre_shared_key",
    "juniper_secret",
    "password_hash",
    "password",
)
KEY_TYPES = (
    "aws_access_key_id",
    "aws_secret_access_key",
    "stripe_live_key",
    "github_personal_access_token",
    "github_fine_grained_token",
    "jwt",
    "authorization_bearer",
    "openai_api_key",
    "private_key_block",
)

_MARK = "<REDACTED:"
_LONG_CHARS = 2**20
_LINE = re.compile(r"[^\r\n]+")


class _Secret(NamedTuple):
    start: int
    end: int
    precedence: int
    kind: str
    placeholder: str | None = None


@dataclass(frozen=True, slots=True)
class Redactor:
    """Hides private keys, unmistakable tokens and matches of the user's `patterns`.

    Each method returns its input without the secrets, and how many there were of each type.
    """

    patterns: tuple[CustomPattern, ...] = ()
    thorough: bool = False
    """Also hide what is only likely a secret, such as a password, and count those types even at zero."""
    secret_values: Literal["none", "kubernetes", "all"] = "none"
    """Which settings of the text have secret values, whatever their form."""

    def for_source(self, source: str) -> Self:
        """Return the redactor for a file, whose name may say that it holds credentials."""
        if is_credentials_file(source):
            return replace(self, secret_values="all")
        return replace(self, secret_values="kubernetes" if source.endswith((".yaml", ".yml")) else "none")

    def text(self, text: str) -> tuple[str, dict[str, int]]:
        (clean,), counts = self.pieces([text])
        return clean, counts

    def pieces(self, pieces: Sequence[str]) -> tuple[list[str], dict[str, int]]:
        """Search the pieces as the lines of one text. A secret that spans several is marked in the first."""
        text = "\n".join(pieces)
        pending = _merged(self._secrets(blank_backticks(text)))[::-1]
        counts = Counter(dict.fromkeys(DEVICE_TYPES + KEY_TYPES, 0) if self.thorough else ())
        if not pending:
            return list(pieces), dict(counts)
        clean = []
        start = position = 0
        for piece in pieces:
            end = start + len(piece)
            position = max(position, start)
            parts = []
            while pending and pending[-1].start <= end:
                secret = pending.pop()
                counts[secret.kind] += 1
                parts += [text[position : secret.start], secret.placeholder or f"{_MARK}{secret.kind}>"]
                position = secret.end
            clean.append("".join(parts) + text[position:end])
            start = end + 1
        return clean, dict(counts)

    def value(self, value: T) -> tuple[T, dict[str, int]]:
        """Redact each string of a JSON value, such as a document's metadata."""
        counts: Counter[str] = Counter()

        def cleaned(item: Any) -> Any:
            if isinstance(item, dict):
                return {cleaned(key): cleaned(inner) for key, inner in item.items()}
            if isinstance(item, list | tuple):
                return type(item)(map(cleaned, item))
            if isinstance(item, str):
                item, found = self.text(item)
                counts.update(found)
            return item

        return cleaned(value), dict(counts)

    def parsed(self, parsed: Parsed) -> tuple[Parsed, dict[str, int]]:
        """Redact a whole document, its title included, and each file inside it as its name requires."""
        blocks, counts = list[Block](), Counter[str]()
        for name, run in groupby(parsed.blocks, lambda block: block.location.file):
            inner, own = Parsed(list(run)), Redactor().for_source(name or "")
            if own.secret_values != "none":
                inner, found = own._parsed(inner)
                counts.update(found)
            blocks += inner.blocks
        parsed, found = self._parsed(replace(parsed, blocks=blocks))
        counts.update(found)
        return parsed, dict(counts)

    def _parsed(self, parsed: Parsed) -> tuple[Parsed, dict[str, int]]:
        pieces = [text for block in parsed.blocks for text in _texts(block)]
        clean, counts = self.pieces([*pieces, parsed.title])
        if not any(counts.values()):
            return parsed, counts
        texts = iter(clean)
        blocks = [_refilled(block, texts) for block in parsed.blocks]
        # An anchor is often made from its heading's words, so it goes if that heading held a secret.
        telling = {
            old.location.anchor
            for old, new in zip(parsed.blocks, blocks, strict=True)
            if old.kind == "heading" and old.text != new.text
        }
        kept = [_without_anchors(block, telling) for block in blocks if any(_texts(block))]
        return replace(parsed, blocks=kept, title=next(texts)), counts

    def _secrets(self, text: str) -> Iterator[_Secret]:
        rules = (RULES if self.thorough else ()) + CREDENTIAL_RULES + (SETTING_VALUE,)
        whole = [(0, len(text))]
        regions = {"anywhere": whole, "secret_values": whole if self.secret_values == "all" else []}
        if self.secret_values == "kubernetes":
            regions["secret_values"] = kubernetes_secrets(text)
        if self.thorough:
            lines = _LINE.finditer(text)
            regions["configuration"] = [line.span() for line in lines if CONFIGURATION_CUE.search(line[0])]
        haystack = text if len(text) < _LONG_CHARS else _cues_in(text, rules)
        for precedence, rule in enumerate(rules):
            if not rule.cues or any(cue in haystack for cue in rule.cues):
                for region in regions[rule.where]:
                    yield from (_Secret(*span, precedence, rule.kind) for span in _values(rule, text, region))
        for precedence, custom in enumerate(self.patterns, len(rules)):
            yield from (
                _Secret(*span, precedence, custom.id, custom.placeholder) for span in custom.spans(text)
            )


def redact(text: str) -> tuple[str, dict[str, int]]:
    """Return the text without likely secrets, and a count for every type. A second pass changes nothing."""
    return Redactor(thorough=True).text(text)


def without_credentials(value: T) -> T:
    """Return a text or JSON value without its private keys and unmistakable tokens."""
    return Redactor().value(value)[0]


def _cues_in(text: str, rules: Sequence[Rule]) -> str | set[str]:
    """Find every rule's cues in one pass over a long text. If that fails, return the text to look in."""
    import re2

    cues = ["", *(cue for rule in rules for cue in rule.cues)]  # The first always matches.
    finder = re2.Set.SearchSet()
    for cue in cues:
        finder.Add(re2.escape(cue.encode()))
    finder.Compile()
    return {cues[at] for at in finder.Match(text.encode(errors="replace")) or ()} or text


def _texts(block: Block) -> list[str]:
    return [block.text, *block.header, *(cell for row in block.rows for cell in row.cells)]


def _refilled(block: Block, texts: Iterator[str]) -> Block:
    """The block with its texts taken from `texts`, in the order of `_texts`."""
    return replace(
        block,
        text=next(texts),
        header=tuple(next(texts) for _ in block.header),
        rows=tuple(replace(row, cells=tuple(next(texts) for _ in row.cells)) for row in block.rows),
    )


def _without_anchors(block: Block, anchors: set[str | None]) -> Block:
    def cleared(place: Location) -> Location:
        return replace(place, anchor=None) if place.anchor in anchors else place

    rows = tuple(replace(row, location=cleared(row.location)) for row in block.rows)
    return replace(block, location=cleared(block.location), rows=rows)


def _merged(found: Iterator[_Secret]) -> list[_Secret]:
    """Disjoint secrets in order. Matches that overlap become one, so no part of either is left."""
    merged: list[_Secret] = []
    for secret in sorted(found):
        if merged and secret.start < (last := merged[-1]).end:
            first = min(last, secret, key=lambda one: one.precedence)
            merged[-1] = first._replace(start=last.start, end=max(last.end, secret.end))
        else:
            merged.append(secret)
    return merged


def _values(rule: Rule, text: str, region: tuple[int, int]) -> Iterator[tuple[int, int]]:
    for match in rule.pattern.finditer(text, *region):
        value = match["value"]
        if _MARK in value or value.lower().rstrip(".,:;?") in rule.prose or not rule.confirm(value):
            continue
        start, end = match.span("value")
        quoted = value[0] in "\"'" and value[0] == value[-1] and bool(value[1:-1])
        yield (start + 1, end - 1) if quoted else (start, end)
