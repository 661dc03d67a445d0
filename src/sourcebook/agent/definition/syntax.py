"""Reads YAML and frontmatter as plain JSON values. Each value's line is kept for error messages."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_DEPTH = 64
MAX_VALUES = 20_000
_CHARS_PER_VALUE = 100
MAX_EXPANDED_CHARS = MAX_VALUES * _CHARS_PER_VALUE
_TAG = "tag:yaml.org,2002:"
_FRONTMATTER = re.compile(
    r"(?P<opening>\s*---[ \t]*\n)(?P<yaml>.*?)(?<=\n)(?P<closing>(?:---|\.\.\.)[ \t]*(?:\n|\Z))", re.DOTALL
)
_OPENING = re.compile(r"\s*---[ \t]*\n\s*(?:#.*\n\s*)*[\w-]+:")
_HARD_TO_SEE = {
    r" *\t": "the line is indented with a tab",
    r"[- ]*(?:[\w-]+:)?[\xa0\u3000]": "the line has a special space in place of a plain one",
    "```": "the line is a Markdown code fence",
}

Keys = tuple[str | int, ...]


class YamlError(Exception):
    def __init__(self, message: str, line: int, code: str = "workspace.yaml-parse") -> None:
        super().__init__(message)
        self.line, self.code = line, code


@dataclass(frozen=True)
class ParsedYaml:
    data: dict[str, Any] = field(default_factory=dict)
    node: yaml.Node | None = None
    _indexes: dict[yaml.Node, dict[str | int, tuple[yaml.Node, int]]] = field(default_factory=dict)

    def line_of(self, keys: Iterable[str | int]) -> int:
        """Return the line of a value, or of the closest enclosing value if it does not exist."""
        return self._find(keys)[1]

    def restore_string(self, keys: Keys) -> None:
        """Restore the text of a value that YAML read as a number or boolean, such as `1.10` or `no`."""
        node, _ = self._find(keys)
        if isinstance(node, yaml.ScalarNode) and node.tag != _TAG + "null":
            parent: Any = self.data
            for key in keys[:-1]:
                parent = parent[key]
            parent[keys[-1]] = node.value

    def _find(self, keys: Iterable[str | int]) -> tuple[yaml.Node | None, int]:
        node, line = self.node, _line(self.node) if self.node else 1
        for key in keys:
            if isinstance(node, yaml.SequenceNode) and isinstance(key, int):
                node = node.value[key]
                line = _line(node)
            elif isinstance(node, yaml.MappingNode):
                if node not in self._indexes:  # The last entry wins, as it does over merged ones.
                    self._indexes[node] = {name.value: (value, _line(name)) for name, value in node.value}
                node, line = self._indexes[node].get(key, (node, line))
        return node, line


class _Loader(yaml.composer.Composer, yaml.CSafeLoader):
    """libyaml's parser with Python's composer, which can stop before deep nesting crashes the process."""

    def __init__(self, text: str) -> None:
        yaml.CSafeLoader.__init__(self, text)
        self.anchors, self.depth = {}, 0

    def construct_text(self, node: yaml.ScalarNode) -> str:
        return self.construct_yaml_str(node)

    def construct_finite(self, node: yaml.ScalarNode) -> float | str:
        number = self.construct_yaml_float(node)
        return number if math.isfinite(number) else node.value

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self.depth += 1
        _check_depth(self.depth, _line(parent) if parent else 1)
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


for _name in ("timestamp", "binary", "set", "omap", "pairs", "value"):  # JSON has none of these.
    _Loader.add_constructor(_TAG + _name, _Loader.construct_text)
_Loader.add_constructor(_TAG + "float", _Loader.construct_finite)


def parse(text: str) -> ParsedYaml:
    """Parse a YAML mapping. Its size, with aliases expanded, is checked before any value is built."""
    try:
        loader = _Loader(text)
        node = loader.get_single_node()
        if node is None:
            return ParsedYaml()
        _check_limits(node)
        data = loader.construct_document(node)
    except yaml.MarkedYAMLError as error:
        raise _readable_error(error, text) from error
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise YamlError("YAML does not allow the control character on this line.", line) from error
    except (ValueError, LookupError) as error:
        raise YamlError(f"A value cannot be read: {str(error)[:100]}.", 1) from error
    if not isinstance(data, dict):
        raise YamlError("Expected lines of `key: value`.", _line(node))
    return ParsedYaml(data, node)


def split_frontmatter(text: str) -> tuple[str, str]:
    """Return the frontmatter's YAML, with its line numbers preserved, and the Markdown after it."""
    if found := _FRONTMATTER.match(text):
        return "\n" * found["opening"].count("\n") + found["yaml"], text[found.end() :]
    if _OPENING.match(text):
        raise YamlError("The frontmatter is not closed by a line of `---`.", 1)
    return "", text


def frontmatter_parts(text: str) -> tuple[str, str, str]:
    """Return the opening line, the YAML and the closing line of the frontmatter, or of an empty one."""
    found = _FRONTMATTER.match(text)
    return (found["opening"], found["yaml"], found["closing"]) if found else ("---\n", "", "---\n")


def _readable_error(error: yaml.MarkedYAMLError, text: str) -> YamlError:
    line, context_line = (mark.line + 1 if mark else 0 for mark in (error.problem_mark, error.context_mark))
    reason = ", ".join(filter(None, (error.context, error.problem)))
    if "maximum nesting depth" in reason:  # libyaml looks ahead along a line, and meets its own limit first.
        return _too_deep(line)
    if 0 < context_line < line:
        reason += f" (it starts on line {context_line})"
    lines = text.split("\n")
    for at in (line, line - 1):  # A line that lost its key is noticed only at the next.
        for pattern, cause in _HARD_TO_SEE.items():
            if 0 < at <= len(lines) and re.match(pattern, lines[at - 1]):
                return YamlError(f"This is not valid YAML: {cause}.", at)
    return YamlError(f"This is not valid YAML: {reason}.", line or 1)


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def _check_depth(depth: int, line: int) -> None:
    if depth > MAX_DEPTH:
        raise _too_deep(line)


def _too_deep(line: int) -> YamlError:
    return YamlError(f"It is nested over {MAX_DEPTH} levels deep.", line, "workspace.too-large")


def _check_limits(root: yaml.Node) -> None:
    size, waiting = 0, [(root, 1)]
    while waiting:
        node, depth = waiting.pop()
        _check_depth(depth, _line(node))
        if isinstance(node, yaml.ScalarNode):
            if "\0" in node.value:
                raise YamlError("Text may not hold a NUL character.", _line(node))
            size += len(node.value)
        else:
            inside = node.value if isinstance(node, yaml.SequenceNode) else _entries(node)
            size += _CHARS_PER_VALUE * len(inside)
            waiting += [(child, depth + 1) for child in inside]
        if size > MAX_EXPANDED_CHARS:
            raise YamlError(
                f"It holds over about {MAX_VALUES:,} values, counting each alias in full.",
                _line(node),
                "workspace.too-large",
            )


def _entries(mapping: yaml.Node) -> list[yaml.Node]:
    """Return a mapping's keys and values. Keys become strings, and a duplicate key is an error."""
    seen = set()
    for key, _ in mapping.value:
        if not isinstance(key, yaml.ScalarNode):
            raise YamlError("A key must be text.", _line(key))
        if key.value in seen:
            raise YamlError(f"The key `{key.value}` is given twice.", _line(key))
        seen.add(key.value)
        if key.tag != _TAG + "merge":
            key.tag = _TAG + "str"
    return [node for entry in mapping.value for node in entry]
