"""Reads and writes a page's file: YAML frontmatter followed by a Markdown body."""

import json
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from sourcebook.text.controls import escape_controls
from sourcebook.text.hashes import hash_of
from sourcebook.vault.records import Page

MAX_FRONTMATTER_CHARS = 1_000_000

_FRONTMATTER = re.compile(r"---[ \t]*\n(.*?\n)??---[ \t]*(?:\n+|\Z)", re.DOTALL)
_NOT_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff<]|\[\[(?![\"\d])")
_BARE = re.compile(r"(?!false$)[a-z][a-z_]{4,}")
_CHECKSUM = re.compile(r"""\nchecksum: ["']?([0-9a-f]{16})["']?(?=\n)""")
_OPTIONAL = ("related_page_ids", "related_node_ids", "related_source_ids", "words_hash")


def render(page: Page, body: str, extra: Mapping[str, Any] | None = None) -> str:
    """Return the text of a page's file. `extra` adds frontmatter keys, such as `marp`."""
    skipped = ("id", "path", *(key for key in _OPTIONAL if not getattr(page, key)))
    kept = {key: value for key, value in vars(page).items() if key not in skipped}
    return with_frontmatter({"page_id": page.id, **kept, "tags": [page.kind], **(extra or {})}, body)


def with_frontmatter(fields: Mapping[str, Any], body: str) -> str:
    """Return the body under frontmatter. Each value is one line of JSON, which text cannot break out of.

    Ingest refuses a file that has `derived_by`. Control characters are escaped here, so that the checksum
    covers the final text.
    """
    marked = {"derived_by": "sourcebook", **fields}
    lines = "".join(f"{key}: {_value(value)}\n" for key, value in marked.items())
    return escape_controls(f"---\n{lines}---\n\n{body.strip()}\n")


def is_derived(text: str) -> bool:
    """Return whether the text starts like a file from `with_frontmatter`."""
    return text.startswith("---\nderived_by: sourcebook\n")


def with_checksum(text: str) -> str:
    """Add a checksum to a rendered page, so that a later edit can be detected from the file alone."""
    return text.replace("\n---\n", f'\nchecksum: "{hash_of(text)[:16]}"\n---\n', 1)


def checksum_of(text: str) -> str | None:
    """Return the page's checksum, or None if a compile did not write the file."""
    found = _CHECKSUM.search(text, 0, text.find("\n---\n") + 1)
    return found[1] if found else None


def is_untouched(text: str) -> bool:
    return checksum_of(text) == hash_of(_CHECKSUM.sub("", text, 1))[:16]


def parse(text: str) -> tuple[dict[str, Any], str]:
    """Return the frontmatter and the body. Invalid frontmatter is treated as part of the body."""
    found = _FRONTMATTER.match(text[:MAX_FRONTMATTER_CHARS])
    fields = _fields(found[1] or "") if found else None
    return (fields, text[found.end() :]) if found and fields is not None else ({}, text)


def page_of(path: str, fields: Mapping[str, Any]) -> Page:
    """Return the record of a file under `wiki/`. A file without our frontmatter is a person's note."""
    name = PurePosixPath(path)
    note = {"id": f"insight:{name.with_suffix('')}", "title": name.stem, "kind": "insight", "path": path}
    if "page_id" in fields:
        try:
            return Page.model_validate({**note, **fields, "id": fields["page_id"], "path": path})
        except ValidationError:
            pass
    return Page.model_validate(note | {"title": str(fields.get("title") or name.stem), "managed_by": "human"})


def _value(value: object) -> str:
    if isinstance(value, str) and _BARE.fullmatch(value):
        return value
    written = to_json(value).decode()
    if written.isascii() and "<" not in written and "[[" not in written and "\x7f" not in written:
        return written
    return _NOT_YAML.sub(lambda found: f"\\u{ord(found[0][0]):04x}{found[0][1:]}", written)


def _fields(source: str) -> dict[str, Any] | None:
    try:  # A fast path for the form that `with_frontmatter` writes.
        pairs = (line.split(": ", 1) for line in source.split("\n")[:-1])
        return {key: value if _BARE.fullmatch(value) else json.loads(value) for key, value in pairs}
    except (ValueError, RecursionError):
        return _yaml(source)


def _yaml(source: str) -> dict[str, Any] | None:
    import yaml

    try:
        # An alias can expand without bound, and the C parser has no limit on nesting.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(source, yaml.SafeLoader)):
            return None
        fields = json.loads(json.dumps(yaml.safe_load(source) or {}, default=str))
    except (yaml.YAMLError, RecursionError, ValueError, TypeError):
        return None
    return fields if isinstance(fields, dict) else None
