"""Locates the values in a YAML text, and writes new values in the same style."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import regex
from ruamel.yaml import YAML, events
from ruamel.yaml.representer import SafeRepresenter

BLOCK_STYLES = ("|", ">")
_UNFOLDED_WIDTH = 1_000_000
_FOLDED_WIDTH = 100
_DIRECTIVE = regex.compile(r"\A%YAML 1\.1\n---\s")
_COLON = regex.compile(r"\s*:?")
_DASH = regex.compile(r"(?:\s|#.*|[&!]\S*)*+-?")
_NESTING = regex.compile(r"(?m)^( *)[\w-]+: *(?:#.*)?\n(?: *(?:#.*)?\n)*+\1( *)(- )?")


@dataclass
class YamlNode:
    """The place of one value in the text. `style` is a scalar's quote or block indicator."""

    start: int
    end: int
    anchor: str | None = None
    style: str | None = None
    is_flow: bool = False
    entries: list["YamlEntry"] | None = None

    @property
    def is_block_collection(self) -> bool:
        return self.entries is not None and not self.is_flow


@dataclass
class YamlEntry:
    """A key with its value, or a list item. `lead` is the position after its `:` or `-`."""

    start: int
    lead: int
    value: YamlNode
    key: str | None = None


def locate(text: str) -> YamlNode | None:
    """Return the root value of a valid YAML text, or None if it holds only comments."""
    stream = iter(YAML(typ="safe", pure=True).parse(text))
    first = next((event for event in stream if isinstance(event, events.CollectionStartEvent)), None)
    return _node(text, first, stream) if first else None


def _node(text: str, event: Any, stream: Iterator[Any]) -> YamlNode:
    start, end = event.start_mark.index, event.end_mark.index
    if isinstance(event, events.AliasEvent):
        return YamlNode(start, end)
    if isinstance(event, events.ScalarEvent):
        return YamlNode(start, start + len(text[start:end].rstrip()), event.anchor, event.style)
    entries: list[YamlEntry] = []
    is_flow, end = bool(event.flow_style), start
    while not isinstance(inner := next(stream), events.CollectionEndEvent):
        value, key = _node(text, inner, stream), None
        begins = lead = value.start
        if isinstance(event, events.MappingStartEvent):
            key, lead = getattr(inner, "value", None), end_of(_COLON, text, value.end)
            value = _node(text, next(stream), stream)
        elif not is_flow:
            lead = end_of(_DASH, text, end)
            begins = lead - 1
        if value.start == value.end:  # The parser puts an empty value at the next token.
            value = YamlNode(lead, lead)
        entries.append(YamlEntry(begins, lead, value, key))
        end = value.end
    return YamlNode(start, inner.end_mark.index if is_flow else end, event.anchor, None, is_flow, entries)


def end_of(pattern: regex.Pattern[str], text: str, position: int) -> int:
    """Return the position after `pattern`, or `position` itself if the pattern does not match there."""
    found = pattern.match(text, position)
    return found.end() if found else position


@dataclass(frozen=True)
class _Styled:
    text: str
    style: str | None


class _Representer(SafeRepresenter):
    def represent_text(self, value: str | _Styled) -> Any:
        text, style = (value, None) if isinstance(value, str) else (value.text, value.style)
        # A block that keeps blank lines at its end would also take in those that follow it in the file.
        if regex.search(r"\A\s|\n\n\Z|[^\P{Cc}\t\n]|[\u2028\u2029]", text):
            style = '"'
        elif "\n" in text and style not in (*BLOCK_STYLES, '"'):
            style = "|"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Representer.add_representer(str, _Representer.represent_text)
_Representer.add_representer(_Styled, _Representer.represent_text)


@dataclass(frozen=True)
class YamlWriter:
    """Writes YAML with the indentation that a file already uses."""

    mapping_indent: int = 2
    dash_indent: int = 2

    @classmethod
    def like(cls, text: str) -> "YamlWriter":
        nested = _NESTING.findall(text)
        mapping = next((len(indent) for _, indent, dash in nested if indent and not dash), cls.mapping_indent)
        return cls(mapping, next((len(indent) for _, indent, dash in nested if dash), mapping))

    def entries(self, collection: dict[str, Any] | list[Any], *, is_flow: bool) -> str:
        """Return the entries as unindented lines, or in flow style without the brackets."""
        if is_flow:
            return self._dump(collection, is_flow=True)[1:-1]
        margin = self.dash_indent if isinstance(collection, list) else 0
        return regex.sub(rf"(?m)^ {{{margin}}}", "", self._dump(collection))

    def value(self, value: Any, old: YamlNode, *, in_flow: bool) -> str:
        """Return the text after the colon of an unindented key, in the style of `old` where possible."""
        is_flow = in_flow or (old.is_flow and isinstance(value, dict | list))
        styled = _Styled(value, old.style) if isinstance(value, str) and value else value
        width = _FOLDED_WIDTH if old.style == ">" else _UNFOLDED_WIDTH
        written = self._dump({"k": styled}, width, is_flow=is_flow)
        return written[len("{k:") : -1] if is_flow else written[len("k:") :]

    def _dump(self, data: Any, width: int = _UNFOLDED_WIDTH, *, is_flow: bool = False) -> str:
        yaml, out = YAML(typ="safe", pure=True), io.StringIO()
        yaml.version = (1, 1)  # As the files are read: text such as `no` needs quotes.
        yaml.Representer, yaml.default_flow_style, yaml.width = _Representer, is_flow, width
        yaml.representer.sort_base_mapping_type_on_output = False
        yaml.indent(mapping=self.mapping_indent, sequence=self.dash_indent + 2, offset=self.dash_indent)
        yaml.dump(data, out)
        return _DIRECTIVE.sub("", out.getvalue()).removesuffix("\n")
