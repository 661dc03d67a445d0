"""Parses a model's reply: extracts its JSON, and turns informal source mentions into citation markers."""

import json
from typing import Any

import regex

from sourcebook.answers.gate.markers import find_markers
from sourcebook.text.sentences import sentence_spans

MAX_JSON_STARTS = 50

_SOURCE_LINE = regex.compile(r"\[source: ([^\[\]|]+?) \| \d+ms\]")
_FILE = r"(?:the\ )?[`*]*(?P<file>[\w/.-]+\.[a-z]{2,4})[`*]*"
_NAMES_FILE = regex.compile(
    rf"""(?ix)(?:
        (?:according\ to|per|based\ on|as\ \w+\ in)\ {_FILE},?\ (?P<fact>[^\[]+?)
      | {_FILE}\ (?:says|states)(?:\ that|:)?\ (?P<fact>[^\[]+?)
      | (?P<fact>[^\[]+?),?\ (?:according\ to|as\ \w+\ in)\ {_FILE}
    )(?P<stop>[.!]?)"""
)
_ATTRIBUTES = regex.compile(
    r"""(?ix)\b(?:according\ to|per|based\ on|as\ \w+\ in)\ (?:the|our|your)\ (?:\w+\ )?(?&source)
    | \b(?P<source>(?:runbook|handbook|doc|document|documentation|policy|\w+\.(?:md|pdf|csv|docx))s?)
      \ (?:say|state|show|list|specif|require)
    | \b(?:sources?|citations?)\**: | \b(?:according\ to|per|see)\ \S+\.(?:md|pdf|csv|docx)\b"""
)


def claims_source(draft: str) -> bool:
    """Return whether the draft cites a source or attributes a statement to one."""
    return bool(_ATTRIBUTES.search(draft) or find_markers(draft, lambda _: False))


def with_markers(draft: str) -> str:
    """Rewrite “According to a.md, ...” and a tool result's source line as markers that the gate reads."""
    draft = _SOURCE_LINE.sub(r"[\1]", draft)
    for start, end in reversed(sentence_spans(draft)):
        if match := _NAMES_FILE.fullmatch(draft[start:end]):
            fact = match["fact"]
            # Names such as `eu-west` keep their case.
            fact = fact[0].upper() + fact[1:] if regex.match(r"\p{Ll}+ ", fact) else fact
            draft = f"{draft[:start]}{fact} [{match['file']}]{match['stop']}{draft[end:]}"
    return draft


def extract_json(reply: str, key: str | None = None) -> Any:
    """Return the first JSON object that has `key`, or without a key the first object or list, else None."""
    for start in list(regex.finditer(r"[{\[]", reply))[:MAX_JSON_STARTS]:
        try:
            value, _ = json.JSONDecoder().raw_decode(reply, start.start())
        except (ValueError, RecursionError):
            continue
        if key is None or (isinstance(value, dict) and key in value):
            return value
    return None
