"""Go: an import names a folder, found through `go.mod`, and a file sees the rest of its package."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import basename, join, normpath
from typing import TYPE_CHECKING

from sourcebook.vault.code.base import ImportTarget, Language, ModuleIndex, field, used_by
from sourcebook.vault.code.records import EVERYTHING, Import, Module

if TYPE_CHECKING:
    from tree_sitter import Node

_QUERY = """
(function_declaration name: (_) @name) @def.function
(method_declaration
  receiver: (parameter_list (parameter_declaration name: (_)? @receiver type: (_) @owner))
  name: (_) @name) @def.method
(type_spec name: (_) @name type: (struct_type)) @def.struct
(type_spec name: (_) @name type: (interface_type)) @def.interface
(type_spec name: (_) @name) @def.type
(type_alias name: (_) @name) @def.type
(const_spec name: (identifier) @name) @def.constant
(var_spec name: (identifier) @name) @def.variable
(field_declaration !name type: (_) @extends)
(interface_type (type_elem (_) @extends))
(call_expression function: [(identifier) (selector_expression)] @call)
(package_clause (package_identifier) @package)
[(package_clause) (import_spec)] @import
[(identifier) (type_identifier)] @mention
(selector_expression field: (_) @mention)
(comment) @comment
"""
_MODULE = re.compile(r'^\s*module\s+"?([^\s"]+)', re.MULTILINE)
_VERSION = re.compile(r"/v\d+$")


def _imports(node: Node) -> Iterator[Import]:
    path, alias = field(node, "path")[1:-1], field(node, "name")
    yield Import(path, alias=EVERYTHING if alias == "." or not path else alias or _name(path))


def _name(path: str) -> str:
    return basename(_VERSION.sub("", path))


def _resolve(files: ModuleIndex, module: Module, wanted: Import) -> ImportTarget:
    def built(folder: str) -> list[Module]:
        sources = (file for file in files.by_folder.get(folder, ()) if file.language == GO.name)
        return [file for file in sources if not file.path.endswith("_test.go")]

    if not wanted.path:
        beside = files.by_folder[module.folder] if module.path.endswith("_test.go") else built(module.folder)
        return used_by(module, (file for file in beside if file.package == module.package))
    for start, folder in files.roots("go.mod", module):
        inside = f"{wanted.path}/".startswith(f"{start}/")
        if inside and (found := built(normpath(join(folder, wanted.path[len(start) + 1 :])))):
            return ImportTarget(found)
    return ImportTarget([])


def module_roots(text: str) -> Iterator[tuple[str, str]]:
    """Return the import roots that a `go.mod` declares."""
    return ((name, ".") for name in _MODULE.findall(text))


GO = Language("go", "tree_sitter_go:language", _QUERY, _imports, lambda _, name: name[0].isupper(), _resolve)
