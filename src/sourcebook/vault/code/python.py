"""Python: relative imports, packages, scripts' neighbours and `src` layouts."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import lru_cache
from posixpath import basename, dirname, join, normpath
from typing import TYPE_CHECKING

from sourcebook.vault.code.base import (
    ImportTarget,
    Language,
    ModuleIndex,
    ancestors,
    distance,
    field,
    text_of,
)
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


def _resolve(files: ModuleIndex, module: Module, wanted: Import) -> ImportTarget:
    dotted = wanted.path.lstrip(".")
    if dots := len(wanted.path) - len(dotted):
        roots: Iterator[str] = iter([join(module.folder, *[".."] * (dots - 1))])
    else:
        roots = _roots(files, module, dotted.partition(".")[0])
    for root in roots:
        path = normpath(join(root, *dotted.split(".")))
        if wanted.name and (found := files.first(f"{path}/{wanted.name}{end}" for end in _ENDINGS)):
            return ImportTarget(found)
        if found := files.first(path + end for end in _ENDINGS):
            return ImportTarget(found, wanted.name)
    return ImportTarget([])


def _roots(files: ModuleIndex, module: Module, top: str) -> Iterator[str]:
    """Yield the folders that may be on the module's import path: its parents, then other projects' roots."""
    if top in sys.stdlib_module_names:
        return
    packages = _packages(files)
    around = [folder for folder in ancestors(module.folder) if folder not in packages]
    yield from around
    yield from (join(folder, "src") for folder in around)
    homes = {dirname(folder) for folder in packages if folder.endswith(f"/{top}")} - packages
    yield from sorted(sorted(homes), key=lambda home: distance(home, module))


@lru_cache(maxsize=1)
def _packages(files: ModuleIndex) -> set[str]:
    """Return the package folders.

    An empty `__init__.py` is not stored, so imports are used as evidence too.
    """

    def marks_package(file: Module) -> bool:
        own = basename(file.folder)
        nested = join(file.folder, own) in files.by_folder or join(file.folder, f"{own}.py") in files.by_path
        starts = {statement.path.partition(".")[0] for statement in file.imports}
        return basename(file.path) == "__init__.py" or "" in starts or (own in starts and not nested)

    return {
        file.folder for file in files.by_path.values() if file.language == PYTHON.name and marks_package(file)
    }


PYTHON = Language(
    "python", "tree_sitter_python:language", _QUERY, _imports, lambda _, name: name[0] != "_", _resolve
)
