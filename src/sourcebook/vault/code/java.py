"""Java: a class is found by its declared package, wherever its file is."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sourcebook.vault.code.base import ImportTarget, Language, ModuleIndex, distance, text_of, used_by
from sourcebook.vault.code.records import EVERYTHING, Import, Module

if TYPE_CHECKING:
    from tree_sitter import Node

_QUERY = """
(class_declaration name: (_) @name) @def.class
(record_declaration name: (_) @name) @def.class
(interface_declaration name: (_) @name) @def.interface
(annotation_type_declaration name: (_) @name) @def.interface
(enum_declaration name: (_) @name) @def.enum
(method_declaration name: (_) @name) @def.method
(superclass (_) @extends)
(extends_interfaces (type_list (_) @extends))
(super_interfaces (type_list (_) @implements))
(method_invocation object: (_) @owner name: (_) @call)
(method_invocation !object name: (_) @call) @implicit
(object_creation_expression type: (_) @call)
(package_declaration [(identifier) (scoped_identifier)] @package)
[(program) (import_declaration) (scoped_type_identifier)] @import
((field_access) @import (#match? @import "^([a-z][a-z0-9_]*[.]){2,}[A-Z][A-Za-z0-9_]*$"))
[(identifier) (type_identifier)] @mention
[(line_comment) (block_comment)] @comment
"""


def _imports(node: Node) -> Iterator[Import]:
    if node.type == "program":
        yield Import("", alias=EVERYTHING)
    elif node.type in ("scoped_type_identifier", "field_access"):
        yield Import(text_of(node), alias=text_of(node))
    elif node.named_children:
        path, wildcard = text_of(node.named_children[0]), node.named_children[-1].type == "asterisk"
        yield Import(path, alias=EVERYTHING if wildcard else path.rpartition(".")[2])


def _resolve(files: ModuleIndex, module: Module, wanted: Import) -> ImportTarget:
    path = wanted.path or module.package
    if wanted.alias == EVERYTHING and path in files.by_package:
        package = files.by_package[path] if path else files.by_folder[module.folder]
        return used_by(module, (file for file in package if file.language == JAVA.name))
    parts = path.split(".")
    for cut in range(len(parts) - 1, 0, -1):
        named = files.by_name.get(f"{parts[cut]}.java", ())
        if found := [file for file in named if file.package == ".".join(parts[:cut])]:
            nearest = min(found, key=lambda file: distance(file.folder, module))
            return ImportTarget([nearest], ".".join(parts[cut:]))
    return ImportTarget([])


def _is_exported(definition: Node, _: str) -> bool:
    return any(word.type == "public" for word in definition.children[0].children)


JAVA = Language("java", "tree_sitter_java:language", _QUERY, _imports, _is_exported, _resolve)
