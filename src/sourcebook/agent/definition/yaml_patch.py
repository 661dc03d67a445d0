"""Changes the values of a YAML text in place, so that everything around them stays as it was written.

Loading and dumping the whole text, even in ruamel.yaml's round-trip mode, would re-indent and re-wrap it.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, NamedTuple

import regex
from pydantic import TypeAdapter
from ruamel.yaml.error import YAMLError

from sourcebook.agent.definition.syntax import MAX_DEPTH, YamlError
from sourcebook.agent.definition.yaml_layout import (
    BLOCK_STYLES,
    YamlEntry,
    YamlNode,
    YamlWriter,
    end_of,
    locate,
)
from sourcebook.errors import InvalidArgumentError
from sourcebook.text.hashes import canonical_json

MAX_PASSES = 16
_JSON = TypeAdapter(dict[str, Any])
_REST_OF_LINE = regex.compile(r".*")
_COMMA = regex.compile(r"\s*,\s*")
_COMMA_BEFORE = regex.compile(r"(?r),\s*")
_COMMENT = regex.compile(r"[ \t]+#.*")
_COMMENT_LINE = regex.compile(r"\n *#.*")
_BLOCK_MARGIN = regex.compile(r"\n( +)\S")


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


def patch(text: str, data: dict[str, Any], read: Callable[[str], dict[str, Any]]) -> str:
    """Return `text` with the smallest changes that make `read` give `data`."""
    data = _as_json(data)
    try:
        # A further pass makes the changes that overlapped, and restores aliases whose anchor was changed.
        for _ in range(MAX_PASSES):
            if canonical_json(old := read(text)) == canonical_json(data):
                return text
            text = _spliced(text, _Patcher(text, YamlWriter.like(text)).document(old, data))
    except (YamlError, YAMLError, RecursionError) as error:
        raise InvalidArgumentError(
            f"The change does not fit the file: {error} Make it in the text."
        ) from error
    raise InvalidArgumentError("The change does not fit the file's anchors or layout. Make it in the text.")


def _as_json(data: dict[str, Any]) -> dict[str, Any]:
    try:
        return _JSON.validate_json(json.dumps(data, allow_nan=False))
    except (RecursionError, TypeError, ValueError) as error:
        raise InvalidArgumentError(f"data must be JSON, at most {MAX_DEPTH} levels deep.") from error


def _spliced(text: str, splices: Iterator[Splice]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        if start >= done:
            pieces += [text[done:start], new]
            done = end
    changed = "".join(pieces)
    # A block scalar that is written at the very end needs a line break of its own.
    return changed + (text[done:] or ("\n" if changed and not changed.endswith("\n") else ""))


def _indented(text: str, spaces: int) -> str:
    """Indent every line except the first."""
    return regex.sub(r"\n(?=.)", "\n" + " " * spaces, text)


@dataclass(frozen=True)
class _Patcher:
    text: str
    writer: YamlWriter

    def document(self, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Splice]:
        if root := locate(self.text):
            yield from self._mapping(root, old, new)
        else:
            end = len(self.text)
            opening = "\n" if self._column(end) else ""
            yield Splice(end, end, f"{opening}{self.writer.entries(new, is_flow=False)}\n")

    def _value(self, parent: YamlNode, entry: YamlEntry, old: Any, new: Any) -> Iterator[Splice]:
        if canonical_json(old) == canonical_json(new):
            return
        if entry.value.entries and new and type(old) is type(new):
            yield from (self._mapping if isinstance(new, dict) else self._list)(entry.value, old, new)
        else:
            yield self._replacement(parent, entry, new)

    def _mapping(self, node: YamlNode, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Splice]:
        entries = node.entries or []
        written = {entry.key for entry in entries}
        # A key that was merged in with `<<` is changed by writing it out.
        added = {
            key: value
            for key, value in new.items()
            if key not in written and (key not in old or canonical_json(old[key]) != canonical_json(value))
        }
        for entry in entries:
            if entry.key in new:
                yield from self._value(node, entry, old[entry.key], new[entry.key])
            elif entry.key in old and not added:  # Removals wait, so that the collection is never empty.
                yield self._removal(node, entry)
        if added:  # After the last value's own additions, which may fall on the same position.
            yield self._insertion(node, len(entries), added)

    def _list(self, node: YamlNode, old: list[Any], new: list[Any]) -> Iterator[Splice]:
        entries = node.entries or []
        matcher = SequenceMatcher(None, list(map(canonical_json, old)), list(map(canonical_json, new)))
        for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            for at, new_at in zip_longest(range(old_start, old_end), range(new_start, new_end)):
                if new_at is None:
                    yield self._removal(node, entries[at])
                elif at is None:
                    yield self._insertion(node, old_end, new[new_at:new_end])
                    break
                else:
                    yield from self._value(node, entries[at], old[at], new[new_at])

    def _insertion(self, node: YamlNode, index: int, added: dict[str, Any] | list[Any]) -> Splice:
        written = self.writer.entries(added, is_flow=node.is_flow)
        if not node.entries:
            return Splice(node.end - 1, node.end - 1, written)
        first = node.entries[0].start
        column = self._column(first)
        if index == 0:
            return Splice(
                first,
                first,
                f"{written}, " if node.is_flow else _indented(f"{written}\n", column) + " " * column,
            )
        end = node.entries[index - 1].value.end
        if node.is_flow:
            return Splice(end, end, f", {written}")
        end = self._line_end(end)
        return Splice(end, end, _indented(f"\n{written}", column))

    def _removal(self, node: YamlNode, entry: YamlEntry) -> Splice:
        """Remove an entry and the comments on its own lines. Comments above and below it stay."""
        text, start, end = self.text, entry.start, entry.value.end
        if node.is_flow:
            if comma := _COMMA.match(text, end):
                return Splice(start, comma.end())
            comma = _COMMA_BEFORE.match(text, 0, start)
            return Splice(comma.start() if comma else start, end)
        line_start, end = start - self._column(start), self._line_end(end)
        if text[line_start:start].strip():  # It follows a dash, and the next entry moves up there.
            return Splice(start, len(text) - len(text[end:].lstrip()))
        return Splice(line_start - 1, end) if line_start else Splice(0, end + 1)

    def _replacement(self, parent: YamlNode, entry: YamlEntry, new: Any) -> Splice:
        old = entry.value
        written = self.writer.value(new, old, in_flow=parent.is_flow)
        if entry.key is None and written.startswith("\n"):  # A collection starts on the line of its dash.
            written = self.writer.entries([new], is_flow=False).removeprefix("-")
        written = f" &{old.anchor}{written}" if old.anchor else written
        is_inline = not old.is_block_collection and old.style not in BLOCK_STYLES
        if parent.is_flow or (is_inline and "\n" not in written):
            return Splice(old.start, old.end, written if old.start == old.end else written.lstrip())
        end = self._line_end(old.end)
        before = self.text[entry.lead : end]
        comment = _COMMENT.search(self.text[old.end : end] if is_inline else before.partition("\n")[0])
        head, newline, body = written.partition("\n")
        column = self._column(entry.start)
        if old.style in BLOCK_STYLES and head[-1:] in "|>-" and (margin := _BLOCK_MARGIN.search(before)):
            column = len(margin[1]) - self.writer.mapping_indent
        kept = "".join(_COMMENT_LINE.findall(before)) if old.is_block_collection else ""
        return Splice(
            entry.lead, end, head + (comment[0] if comment else "") + _indented(newline + body, column) + kept
        )

    def _column(self, position: int) -> int:
        return position - self.text.rfind("\n", 0, position) - 1

    def _line_end(self, position: int) -> int:
        return end_of(_REST_OF_LINE, self.text, position)
