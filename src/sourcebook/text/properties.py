"""Turns what a file or its source says of a document into metadata of a bounded size, without secrets."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping
from datetime import date
from itertools import islice

from sourcebook.records import Metadata
from sourcebook.text.filters import DATE, TAGS
from sourcebook.text.periods import period_of
from sourcebook.text.redaction import Redactor

MAX_KEYS = 32
MAX_KEY_CHARS = 64
MAX_MEMBERS = 50
MAX_VALUE_CHARS = 300
MAX_BYTES = 4096

_DATES = {
    DATE: "date",
    "modified": "modified updated lastmod lastmodified lastmodifiedat lastupdated datemodified revdate",
    "created": "created published pubdate publishdate datepublished createdat issued",
}
"""In the order in which they become the `date`."""
_SPELLINGS = _DATES | {TAGS: "tags tag keywords keyword categories category", "author": "author authors"}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_UNSET_DATES = (
    # The zero of some clock, in any time zone.
    *("0", "1601-01-01", "1899-12-3", "1900-01-01", "1904-01-01", "1969-12-31T", "1970-01-01", "1980-01-01"),
    # The templates of Excel, PowerPoint, python-docx and python-pptx, and ReportLab's reproducible output.
    *("2006-09-16T00:00:00", "2015-06-05T18:17:20", "2015-06-05T18:19:34", "2006-08-16T00:00:00"),
    *("2013-12-23T23:15:00", "2013-01-27T09:14:16", "2013-01-27T09:15:58", "2000-01-01T00:00:00"),
)
_UNSET_AUTHORS = ("python-docx", "openpyxl", "apache poi", "anonymous", "(anonymous)", "unknown")


def clean_properties(stated: Mapping[str, object], redactor: Redactor) -> tuple[Metadata, dict[str, int]]:
    """Return the properties as metadata, and the count of secrets in them. Nested values are left out."""
    found: Metadata = {}
    counts: Counter[str] = Counter()

    def cleaned(key: str, value: object) -> object:
        # With its key, since a password is known by nothing else. It is cut afterwards, so no part is left.
        head, text = f"{key}: ", value.isoformat() if isinstance(value, date) else str(value)
        line, secrets = redactor.text(head + text)
        counts.update(+Counter(secrets))
        if not line.startswith(head):
            return None
        is_number = isinstance(value, int | float) and abs(value) < 2**63 and math.isfinite(value)
        return value if is_number and line == head + text else _printable(line.removeprefix(head))

    for key, value in sorted(stated.items(), key=lambda pair: _name(pair[0]) not in _SPELLINGS)[
        : 2 * MAX_KEYS
    ]:
        name, is_list = _name(key), isinstance(value, list | tuple)
        given = islice(value, MAX_MEMBERS) if isinstance(value, list | tuple) else [value]
        scalars = (cleaned(key, one) for one in given if isinstance(one, str | int | float | date))
        values = [one for one in scalars if one not in (None, "")]
        if name == TAGS:
            found[TAGS] = list(dict.fromkeys([*found.get(TAGS, ()), *_tags(values)]))[:MAX_MEMBERS]
        elif name in _DATES:
            found[name] = found.get(name) or next(filter(None, map(_date, values)), None)
        elif (
            values and name != "title" and not (name == "author" and str(values[0]).lower() in _UNSET_AUTHORS)
        ):
            values = [one[:MAX_VALUE_CHARS] if isinstance(one, str) else one for one in values]
            found.setdefault(name, values if is_list else values[0])
    chosen = next(filter(None, map(found.get, _DATES)), None)
    return _bounded({DATE: None} | found | {DATE: chosen}), dict(counts)


def stated_metadata(of_file: Metadata | None, of_source: Mapping[str, object] | None) -> Metadata:
    """Return what a document's labels are laid over. Its own cleaned properties win over its source's."""
    return (clean_properties(of_source, Redactor())[0] if of_source else {}) | (of_file or {})


def _name(key: str) -> str:
    return _NAMES.get(re.sub(r"[-_ .]", "", key.lower()), key)


def _printable(text: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def _tags(values: list[object]) -> list[str]:
    """Split at commas, semicolons and the `#` that starts a tag."""
    tags = (tag.strip().lower() for value in values for tag in re.split(r"[,;]|(?:^| )#", str(value)))
    return [tag for tag in tags if 0 < len(tag) <= MAX_KEY_CHARS]


def _date(value: object) -> str | None:
    period = period_of(value)
    return period.text if period and not period.text.startswith(_UNSET_DATES) else None


def _bounded(found: Metadata) -> Metadata:
    kept: Metadata = {}
    for name, value in found.items():
        is_plain = 0 < len(name) <= MAX_KEY_CHARS and name.isprintable()
        fits = len(kept) < MAX_KEYS and len(json.dumps(kept | {name: value})) <= MAX_BYTES
        if value not in (None, []) and is_plain and fits:
            kept[name] = value
    return kept
