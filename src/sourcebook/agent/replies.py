"""Reads the JSON in a model's reply, whatever prose or code fence stands around it."""

import json
from typing import Any

import regex

STARTS_TRIED = 50


def json_in(reply: str, key: str | None = None) -> Any:
    """The first object that has `key`, or without one the first object or list. None if there is none."""
    for start in list(regex.finditer(r"[{\[]", reply))[:STARTS_TRIED]:
        try:
            value, _ = json.JSONDecoder().raw_decode(reply, start.start())
        except (ValueError, RecursionError):
            continue
        if key is None or (isinstance(value, dict) and key in value):
            return value
    return None
