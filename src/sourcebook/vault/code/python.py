"""Python: relative imports, packages, scripts' neighbours and `src` layouts."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from posixpath import dirname, join, normpath
from typing import TYPE_CHECKING

from sourcebook.vault.code.base import Files, Language, Target, ancestors, distance, field, text_of
from sourcebook.vault.code.records import EVERYTHING, Import, Module

if TYPE_CHECKING:
    from tree_sitter import Node

_QUERY = """
(class_definition name: (_) @name) @def.class
(function_definition name: (_) @name) @def.function
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @extends))
(call function: [(identifier) (attribute)] @call)
[(import_statement) (import_from_statement)] @import
(comment) @comment
"""
_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")


def _imports(statement: Node) -> Iterator[Import]:
    origin = "".join(field(statement, "module_name").split())
    if any(child.type == "wildcard_import" for child in statement.children):
        yield Import(origin, alias=EVERYTHING)
    for item in statement.children_by_field_name("name"):
        name = field(item, "name") or text_of(item)
        alias = field(item, "alias") or name
        yield Import(origin, name, alias) if origin else Import(name, alias=alias)


def _resolve(files: Files, module: Module, wanted: Import) -> Target:
    dotted = wanted.path.lstrip(".")
    if dots := len(wanted.path) - len(dotted):
        roots: Iterator[str] = iter([join(module.folder, *[".."] * (dots - 1))])
    else:
        roots = _roots(files, module, dotted.partition(".")[0])
    for root in roots:
        path = normpath(join(root, *dotted.split(".")))
        if wanted.name and (found := files.first(f"{path}/{wanted.name}{end}" for end in _ENDINGS)):
            return Target(found)
        if found := files.first(path + end for end in _ENDINGS):
            return Target(found, wanted.name)
    return Target([])


def _roots(files: Files, module: Module, top: str) -> Iterator[str]:
    """What may be on the module's import path: the folders around it, then other projects' roots."""

    def is_package(folder: str) -> bool:
        return join(folder, "__init__.py") in files.by_path

    if top in sys.stdlib_module_names:
        return
    around = [folder for folder in ancestors(module.folder) if not is_package(folder)]
    yield from around
    yield from (join(folder, "src") for folder in around)
    homes = (dirname(file.folder) for file in files.by_name["__init__.py"] if file.folder.endswith(f"/{top}"))
    yield from sorted((home for home in homes if not is_package(home)), key=lambda h: distance(h, module))


PYTHON = Language(
    "python", "tree_sitter_python:language", _QUERY, _imports, lambda _, name: name[0] != "_", _resolve
)
