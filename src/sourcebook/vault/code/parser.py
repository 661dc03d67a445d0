"""Runs a language's tree-sitter query over a file, and assigns each capture to its enclosing symbol."""

from __future__ import annotations

import re
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from sourcebook.errors import MissingExtraError
from sourcebook.vault.code.base import Language, text_of
from sourcebook.vault.code.records import Module, Rationale, Symbol, SymbolReference

if TYPE_CHECKING:
    import tree_sitter
    from tree_sitter import Node

MAX_NAME_BYTES = 300
MAX_RATIONALE_CHARS = 300

_SELF = ("self", "cls", "this", "Self")
_TYPES = ("class", "struct", "interface", "enum", "trait", "scope")
_RELATIONS = {"call": "calls", "extends": "extends", "implements": "implements"}
_DOTTED = re.compile(r"[*&]?([\w$#]+(?:\.[\w$#]+)*)(?:\.?[<\[].*[>\]])?", re.DOTALL)
_REASON = re.compile(r"\b(?:NOTE|WHY|RATIONALE|IMPORTANT|HACK|SAFETY|WORKAROUND)(?:\(\w+\))?:.*\w[^*\n]*")

Captures = dict[str, "Node"]


class _OpenDefinition(NamedTuple):
    """A definition that has not ended yet."""

    name: str
    end: int
    is_type: bool
    receiver: str = ""


def parse(module: Module, language: Language, text: str) -> None:
    """Fill in the module from its text. After a syntax error it holds what the parser could recover."""
    file = _CaptureCollector(language)
    for captures in _matches(language, text):
        file.take(captures)
    module.language, module.package = language.name, file.package
    module.imports = list(dict.fromkeys(one for node in file.imports for one in language.imports(node)))
    offered = {one.name for one in module.imports if not one.path}
    module.symbols = [s._replace(exported=True) if s.name in offered else s for s in file.symbols.values()]
    module.references, module.rationales = list(file.references), file.rationales
    module.mentions = sorted(file.mentions)


class _CaptureCollector:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._open = [_OpenDefinition("", 2**32, is_type=True)]
        self.package = ""
        self.imports: list[Node] = []
        self.symbols: dict[str, Symbol] = {}
        self.references: dict[SymbolReference, None] = {}
        self.rationales: list[Rationale] = []
        self.mentions: set[str] = set()

    def take(self, captures: Captures) -> None:
        while self._open[-1].end <= _start(captures):
            self._open.pop()
        for key, node in captures.items():
            if key == "mention":
                self.mentions.add(text_of(node))
            elif key in _RELATIONS:
                self._refer(key, captures)
            elif key.startswith(("def.", "scope")):
                self._define(key.removeprefix("def."), node, captures)
            elif key == "import":
                self.imports.append(node)
            elif key == "package":
                self.package = text_of(node)
            elif key == "comment" and (reason := _REASON.search(text_of(node)[: 4 * MAX_RATIONALE_CHARS])):
                text = reason[0][:MAX_RATIONALE_CHARS].strip()
                self.rationales.append(Rationale(text, node.start_point.row + 1, self._open[-1].name))

    def _define(self, kind: str, node: Node, captures: Captures) -> None:
        """Record a definition. Those nested in a function count as part of that function."""
        outer, own = self._open[-1], _dotted(captures["name"])
        owner = _dotted(captures.get("owner")) or outer.name
        # Of two patterns that match one definition, the earlier is the more exact.
        if not own or not outer.is_type or (node.end_byte == outer.end and own == outer.name):
            return
        name = f"{owner}.{own}" if owner else own
        self._open.append(
            _OpenDefinition(name, node.end_byte, kind in _TYPES, text_of(captures.get("receiver")))
        )
        if kind != "scope":
            exported = not owner and self._language.is_exported(node, own)
            kind = "method" if owner and kind == "function" else kind
            self.symbols.setdefault(name, Symbol(name, kind, node.start_point.row + 1, exported))

    def _refer(self, key: str, captures: Captures) -> None:
        inner = self._open[-1]
        own_type = inner.name if inner.is_type else inner.name.rpartition(".")[0]
        parts = [_dotted(captures[part]) for part in ("owner", key) if part in captures]
        if not all(parts):
            return
        head, _, rest = (name := ".".join(parts)).partition(".")
        if head in (*_SELF, inner.receiver) and own_type:
            name = f"{own_type}.{rest}".rstrip(".")
        names = [name, f"{own_type}.{name}"] if "implicit" in captures else [name]
        self.references |= {SymbolReference(inner.name, _RELATIONS[key], one): None for one in names}


def _dotted(node: Node | None) -> str:
    """Return `a.b` for `a::b<T>` or `*a.b[T]`, and "" for anything that is not a plain name."""
    if node is None or node.end_byte - node.start_byte > MAX_NAME_BYTES:
        return ""
    match = _DOTTED.fullmatch(text_of(node).replace("::", "."))
    return match[1] if match else ""


def _start(captures: Captures) -> int:
    return min(node.start_byte for node in captures.values())


def _matches(language: Language, text: str) -> list[Captures]:
    """Return the query's matches, ordered by position and then by pattern."""
    query, grammar = _compiled(language)
    from tree_sitter import Parser, QueryCursor

    found = QueryCursor(query).matches(Parser(grammar).parse(text.encode()).root_node)
    numbered = [
        (pattern, {key: nodes[0] for key, nodes in match.items() if nodes}) for pattern, match in found
    ]
    return [match for _, match in sorted(numbered, key=lambda one: (_start(one[1]), one[0]))]


@cache
def _compiled(language: Language) -> tuple[tree_sitter.Query, tree_sitter.Language]:
    package, function = language.grammar.split(":")
    try:
        import tree_sitter

        grammar = tree_sitter.Language(getattr(import_module(package), function)())
    except ImportError as error:
        raise MissingExtraError.for_extra("code", "Finding imports and symbols") from error
    return tree_sitter.Query(grammar, language.query), grammar
