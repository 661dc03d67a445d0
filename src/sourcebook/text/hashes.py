"""Stable forms of texts and JSON values, for hashing and comparing them."""

import hashlib
import json


def hash_of(text: str) -> str:
    """Return the SHA-256 of a text in hexadecimal."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def canonical_json(value: object) -> str:
    """Return JSON that is the same for equal values. 1.0 equals 1, but neither equals "1" or true."""
    return json.dumps(json.loads(json.dumps(value), parse_float=_whole_if_possible), sort_keys=True)


def _whole_if_possible(written: str) -> float:
    number = float(written)
    return int(number) if number.is_integer() else number
