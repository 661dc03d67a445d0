"""The interface that each language implements, and the index of files in which imports are resolved."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from posixpath import basename, commonprefix, dirname
from typing import TYPE_CHECKING, NamedTuple

from sourcebook.vault.code.records import Import, Module

if TYPE_CHECKING:
    from tree_sitter import Node


class ImportTarget(NamedTuple):
    """The files that an import resolves to, and the symbol in them if it names one."""

    files: list[Module]
    symbol: str = ""


class ModuleIndex:
    def __init__(self, modules: Iterable[Module]) -> None:
        self.by_path: dict[str, Module] = {}
        self.by_folder: dict[str, list[Module]] = defaultdict(list)
        self.by_package: dict[str, list[Module]] = defaultdict(list)
        self.by_name: dict[str, list[Module]] = defaultdict(list)
        for module in sorted(modules, key=lambda module: module.path):
            self.by_path[module.path] = module
            self.by_folder[module.folder].append(module)
            self.by_package[module.package].append(module)
            self.by_name[basename(module.path)].append(module)

    def first(self, paths: Iterable[str]) -> list[Module]:
        """Return the module at the first path that exists, as a list of one or none."""
        return next(([self.by_path[path]] for path in paths if path in self.by_path), [])

    def roots(self, build_file: str, near: Module) -> list[tuple[str, str]]:
        """Return the import roots that the build files of this name declare, nearest file first."""
        files = sorted(self.by_name[build_file], key=lambda file: distance(file.folder, near))
        return [root for file in files for root in file.roots]


@dataclass(frozen=True)
class Language:
    """How to parse one language and resolve its imports.

    `query` captures `@name` with `@def.<kind>` or `@scope`, and `@import`, `@call`, `@extends`,
    `@implements`, `@comment`, `@package` and `@mention`. `@owner` qualifies a name or a call.
    """

    name: str
    grammar: str
    """The tree-sitter grammar, as `package:function`."""
    query: str
    imports: Callable[[Node], Iterable[Import]]
    is_exported: Callable[[Node, str], bool]
    resolve: Callable[[ModuleIndex, Module, Import], ImportTarget]


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, name: str) -> str:
    return text_of(node.child_by_field_name(name))


def ancestors(folder: str) -> Iterator[str]:
    """Yield the folder and then each of its parents."""
    yield folder
    while (outer := dirname(folder)) != folder:
        yield (folder := outer)


def distance(folder: str, module: Module) -> tuple[int, int]:
    """Return a sort key that puts first the folders that share the most of their path with the module."""
    return -len(commonprefix([f"{folder}/", module.path]).rpartition("/")[0]), len(folder)


def used_by(module: Module, package: Iterable[Module]) -> ImportTarget:
    """Return the files of a package that define a name which the module uses."""
    mentions, own = set(module.mentions), {symbol.name for symbol in module.symbols}

    def is_used(name: str) -> bool:
        return name not in own and mentions.issuperset(name.split("."))

    return ImportTarget([file for file in package if any(is_used(symbol.name) for symbol in file.symbols)])
