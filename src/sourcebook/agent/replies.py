"""Reads a model's reply: the JSON in it, and the sources that it names in ways of its own."""

import json
from typing import Any

import regex

from sourcebook.answers.gate.markers import find_markers
from sourcebook.text.sentences import sentence_spans

STARTS_TRIED = 50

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
    return bool(_ATTRIBUTES.search(draft) or find_markers(draft, lambda _: False))


def with_markers(draft: str) -> str:
    """“According to a.md, ...” and a tool result's last line become the markers that the gate reads."""
    draft = _SOURCE_LINE.sub(r"[\1]", draft)
    for start, end in reversed(sentence_spans(draft)):
        if said := _NAMES_FILE.fullmatch(draft[start:end]):
            fact = said["fact"]
            # Names such as `eu-west` keep their case.
            fact = fact[0].upper() + fact[1:] if regex.match(r"\p{Ll}+ ", fact) else fact
            draft = f"{draft[:start]}{fact} [{said['file']}]{said['stop']}{draft[end:]}"
    return draft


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
