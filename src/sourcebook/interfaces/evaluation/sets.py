"""Reads labelled sets in the BEIR layout: corpus.jsonl, queries.jsonl and qrels.tsv, each maybe gzipped."""

import gzip
import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from sourcebook.errors import InvalidArgumentError, NotFoundError, ReadError, TooLargeError

T = TypeVar("T")


def find(folder: Path, *names: str) -> Path | None:
    paths = (folder / f"{name}{suffix}" for name in names for suffix in ("", ".gz"))
    return next((path for path in paths if path.is_file()), None)


def require(folder: Path, *names: str) -> Path:
    path = find(folder, *names)
    if path is None:
        raise NotFoundError(f"{folder} has no {' or '.join(names)}. docs/evaluation.md gives the layout.")
    return path


def records(
    path: Path, *required: str, check: Callable[[dict[str, Any]], object] | None = None
) -> Iterator[dict[str, Any]]:
    """Yield the objects of a JSON Lines file.

    Raise `ReadError`, naming the line, if one lacks a `required` key, repeats an `_id` or fails `check`.
    """
    first_lines: dict[str, int] = {}
    number = 0
    for number, line in _lines(path):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise ReadError(f"{path}, line {number}, is not JSON: {error}.") from error
        if missing := [key for key in required if not isinstance(record, dict) or key not in record]:
            raise ReadError(f"{path}, line {number}, has no `{missing[0]}`.")
        if "_id" in required and (first := first_lines.setdefault(str(record["_id"]), number)) != number:
            raise ReadError(f"{path}, line {number}, repeats the `_id` of line {first}. Keep one of them.")
        try:
            if check:
                check(record)
        except (InvalidArgumentError, TooLargeError) as error:
            raise ReadError(f"{path}, line {number}: {error}") from error
        yield record
    if not number:
        raise ReadError(f"{path} is empty. It needs one JSON object a line.")


def judgements(folder: Path) -> dict[str, dict[str, int]]:
    """Return the relevance grades by query and document. A header line is optional."""
    path = require(folder, "qrels.tsv", "qrels/test.tsv", "qrels/dev.tsv")
    grades: dict[str, dict[str, int]] = {}
    for position, (number, line) in enumerate(_lines(path)):
        try:
            query, *_, document, grade = line.strip().split("\t" if "\t" in line else None)
            value = int(float(grade))
        except (ValueError, OverflowError) as error:
            if position == 0:
                continue
            raise ReadError(
                f"{path}, line {number}: expected query id, document id and grade, tab-separated."
            ) from error
        grades.setdefault(query.strip(), {})[document.strip()] = value
    return grades


def spread(items: Sequence[T], limit: int | None) -> list[T]:
    """Pick at most `limit` items, evenly spaced, since sets are often sorted by topic."""
    if limit is None or limit >= len(items):
        return list(items)
    return [items[index * len(items) // limit] for index in range(limit)]


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
    except (OSError, EOFError, zlib.error, UnicodeDecodeError) as error:
        raise ReadError(f"Cannot read {path}: {error}. It must be UTF-8 text, or that gzipped.") from error
