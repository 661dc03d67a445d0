"""JavaScript and TypeScript: ES modules, `require`, index files, `tsconfig.json` paths and workspaces."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from posixpath import basename, join, normpath, splitext
from typing import TYPE_CHECKING

from sourcebook.vault.code.base import ImportTarget, Language, ModuleIndex, ancestors, field, text_of
from sourcebook.vault.code.records import EVERYTHING, Import, Module

if TYPE_CHECKING:
    from tree_sitter import Node

_SHARED = """
(class_declaration name: (_) @name) @def.class
(function_declaration name: (_) @name) @def.function
(generator_function_declaration name: (_) @name) @def.function
(class_body (method_definition name: (_) @name) @def.function)
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @def.function
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @def.variable))
((assignment_expression
  left: (member_expression object: (_) @target property: (_) @name)
  right: [(arrow_function) (function_expression)]) @def.function
  (#any-of? @target "exports" "module.exports"))
((assignment_expression
  left: (_) @target right: (object (method_definition name: (_) @name) @def.function))
  (#eq? @target "module.exports"))
(class_body (_ (property_identifier) @name value: (arrow_function)) @def.function)
(call_expression function: [(identifier) (member_expression)] @call)
(new_expression constructor: (_) @call)
[(import_statement) (export_statement)] @import
((call_expression function: (_) @loader arguments: (arguments . (string))) @import
  (#any-of? @loader "require" "import"))
((assignment_expression left: (_) @target) @import (#eq? @target "module.exports"))
(comment) @comment
"""
_JSX = "(jsx_opening_element name: (_) @call) (jsx_self_closing_element name: (_) @call)"
_TYPES = """
(abstract_class_declaration name: (_) @name) @def.class
(interface_declaration name: (_) @name) @def.interface
(type_alias_declaration name: (_) @name) @def.type
(enum_declaration name: (_) @name) @def.enum
(extends_clause value: (_) @extends)
(extends_type_clause type: (_) @extends)
(implements_clause (_) @implements)
"""
_ENDINGS = (".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs")
# Matches a string, which is kept, or a comment, which is removed.
_COMMENTED = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_TRAILING_COMMA = re.compile(r",(?=\s*[}\]])")


def _imports(node: Node) -> Iterator[Import]:
    if node.type == "call_expression":
        yield from _required(node)
        return
    path = field(node, "source")[1:-1]
    if path:
        yield Import(path, alias=EVERYTHING * any(child.type == "*" for child in node.children))
    if node.type == "assignment_expression" or any(child.type == "default" for child in node.children):
        value = node.named_children[-1]
        yield Import("", field(value, "name") or text_of(value) * (value.type == "identifier"), "default")
    parts = node.named_children.copy()
    while parts:
        part = parts.pop()
        if part.type in ("import_clause", "named_imports", "export_clause", "object"):
            parts += part.named_children
        elif part.type in ("import_specifier", "export_specifier", "shorthand_property_identifier"):
            name = field(part, "name") or text_of(part)
            yield Import(path, name, field(part, "alias") or name)
        elif part.type in ("namespace_import", "namespace_export", "import_require_clause"):
            yield Import(path or field(part, "source")[1:-1], alias=text_of(part.named_children[0]))
        elif part.type == "identifier" and path:
            yield Import(path, "default", text_of(part))


def _required(call: Node) -> Iterator[Import]:
    path = text_of(call.named_children[-1].named_children[0])[1:-1]
    bound = call.parent.child_by_field_name("name") if call.parent else None
    yield Import(path, alias=text_of(bound) if bound and bound.type == "identifier" else "")
    for part in bound.named_children if bound else ():
        yield Import(path, field(part, "key") or text_of(part), field(part, "value") or text_of(part))


def _is_exported(definition: Node, _: str) -> bool:
    outer = definition.parent
    if outer and definition.type == "variable_declarator":
        outer = outer.parent
    is_assigned = definition.type in ("assignment_expression", "method_definition")
    return is_assigned or bool(outer and outer.type == "export_statement")


def _resolve(files: ModuleIndex, module: Module, wanted: Import) -> ImportTarget:
    if not wanted.path:
        return ImportTarget([module], wanted.name)
    starts = map(normpath, _candidate_paths(files, module, wanted.path))
    paths = (path for start in starts for path in _candidate_files(start))
    return ImportTarget(files.first(path for path in paths if path.endswith(_ENDINGS)), wanted.name)


def _candidate_paths(files: ModuleIndex, module: Module, path: str) -> Iterator[str]:
    if path.startswith("."):
        yield (start := normpath(join(module.folder, path)))
        packages = files.first([join(start, "package.json")])
        yield from (target for package in packages for name, target in package.roots if name == ".")
        return
    # Every config in a parent folder is used, which covers `extends` and `references`.
    around = (file for folder in ancestors(module.folder) for file in files.by_folder.get(folder, ()))
    roots = [root for file in around for root in file.roots if "sconfig" in basename(file.path)]
    for pattern, target in roots + files.roots("package.json", module):
        start, star, end = pattern.partition("*")
        if path.startswith(start) if star else path == start:
            yield target.replace("*", path.removeprefix(start).removesuffix(end))


def _candidate_files(path: str) -> Iterator[str]:
    """Yield the files that an import path may mean. In TypeScript, `./a.js` can refer to `a.ts`."""
    yield path
    stem, ending = splitext(path)
    for base in (stem if ending in _ENDINGS else path, f"{path}/index"):
        yield from (base + ending for ending in _ENDINGS)


def config_roots(text: str) -> Iterator[tuple[str, str]]:
    """Yield the import roots that a `tsconfig.json` or `jsconfig.json` declares."""
    options = json.loads(_TRAILING_COMMA.sub("", _COMMENTED.sub(r"\1", text))).get("compilerOptions", {})
    base = options.get("baseUrl", "")
    for pattern, targets in options.get("paths", {}).items():
        yield from ((pattern, join(base, target)) for target in targets)
    if base:
        yield "*", join(base, "*")


def package_roots(text: str) -> Iterator[tuple[str, str]]:
    """Yield the import roots that a `package.json` declares."""
    package = json.loads(text)
    main = package.get("main") or "."
    yield ".", main
    yield from _mapped("", package.get("imports"))
    if name := package.get("name"):
        yield from ((name + key[1:], entry) for key, entry in _mapped(".", package.get("exports")))
        yield from ((name, entry) for entry in ("src", main))
        yield from ((f"{name}/*", entry) for entry in ("*", "src/*"))


def _mapped(key: str, value: object) -> Iterator[tuple[str, str]]:
    """Yield the files in a package's `imports` or `exports`, under every condition."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for inner, entry in value.items():
            yield from _mapped(inner if inner.startswith((".", "#")) else key, entry)


JAVASCRIPT = Language(
    "javascript",
    "tree_sitter_javascript:language",
    f"{_SHARED} {_JSX} (class_heritage (_) @extends)",
    _imports,
    _is_exported,
    _resolve,
)
TYPESCRIPT = replace(
    JAVASCRIPT,
    name="typescript",
    grammar="tree_sitter_typescript:language_typescript",
    query=_SHARED + _TYPES,
)
TSX = replace(TYPESCRIPT, grammar="tree_sitter_typescript:language_tsx", query=_SHARED + _TYPES + _JSX)
