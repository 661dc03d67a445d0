"""Rust: `mod`, and paths from `crate`, `super`, `self`, a child module or another crate of the workspace."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from posixpath import basename, dirname, join
from typing import TYPE_CHECKING

from sourcebook.vault.code.base import ImportTarget, Language, ModuleIndex, ancestors, field, text_of
from sourcebook.vault.code.records import EVERYTHING, Import, Module

if TYPE_CHECKING:
    from tree_sitter import Node

_QUERY = """
(function_item name: (_) @name) @def.function
(function_signature_item name: (_) @name) @def.function
(struct_item name: (_) @name) @def.struct
(enum_item name: (_) @name) @def.enum
(trait_item name: (_) @name) @def.trait
(type_item name: (_) @name) @def.type
(const_item name: (_) @name) @def.constant
(macro_definition name: (_) @name) @def.macro
(impl_item type: (_) @name) @scope
(impl_item trait: (_) @implements)
(trait_item bounds: (trait_bounds (_) @extends))
(call_expression function: (_) @call)
[(use_declaration) (mod_item !body) (scoped_identifier) (scoped_type_identifier)] @import
(macro_invocation (token_tree) @import)
[(line_comment) (block_comment)] @comment
"""
_CRATE_FILES = ("lib.rs", "main.rs")
_FOLDERS_OF_CRATES = ("bin", "tests", "examples", "benches")
_PATH = re.compile(r"(?<![\w:])[a-z]\w*(?:::\w+)+")
_PARTS_OF_PATHS = ("use_", "scoped_")


def _imports(node: Node) -> Iterator[Import]:
    if node.type == "mod_item":
        found = [(["self", field(node, "name")], field(node, "name"))]
    elif node.type == "use_declaration":
        found = list(_used(node))
    elif node.parent and not node.parent.type.startswith(_PARTS_OF_PATHS):
        # A macro's arguments are not parsed, so paths are found in the text.
        found = [(path.split("::"), path.replace("::", ".")) for path in _PATH.findall(text_of(node))]
    else:
        return
    inline = _inline_modules(node)
    for path, alias in found:
        yield Import("::".join(["self", *inline, *path] if path[0] in ("self", "super") else path), "", alias)


def _used(declaration: Node) -> Iterator[tuple[list[str], str]]:
    """Yield each leaf of a `use` tree with its local name."""
    trees = [(list[str](), tree) for tree in declaration.children_by_field_name("argument")]
    while trees:
        before, tree = trees.pop()
        if tree.type == "use_list":
            trees += [(before, child) for child in tree.named_children if not child.is_extra]
        elif tree.type == "scoped_use_list":
            trees.append((before + field(tree, "path").split("::"), tree.named_children[-1]))
        else:
            written = field(tree, "path") if tree.type == "use_as_clause" else text_of(tree)
            path = [part for part in before + "".join(written.split()).split("::") if part]
            wildcard = tree.type == "use_wildcard"
            path = path[:-1] if wildcard or path[-1:] == ["self"] else path
            if path:
                yield path, EVERYTHING if wildcard else field(tree, "alias") or path[-1]


def _inline_modules(node: Node) -> list[str]:
    names: list[str] = []
    while outer := node.parent:
        names[:0] = [field(outer, "name")] * (outer.type == "mod_item")
        node = outer
    return names


def _resolve(files: ModuleIndex, module: Module, wanted: Import) -> ImportTarget:
    """Resolve a path, representing each module by the folder that holds its child modules."""
    head, *rest = wanted.path.split("::")
    own = module.folder if _heads_a_folder(module) else module.path.removesuffix(".rs")
    crates = dict(reversed(files.roots("Cargo.toml", module)))
    if head == "crate":
        with_root = (f for f in ancestors(module.folder) if _file_of(files, f, _CRATE_FILES))
        folder = own if own == module.folder and not module.path.endswith("mod.rs") else next(with_root, own)
    elif head == "self":
        folder = own
    elif _file_of(files, join(own, head)):
        folder = join(own, head)
    elif head in crates:
        folder = crates[head]
    else:
        return ImportTarget([])
    inner: list[str] = []
    for part in (part for part in rest if part != "self"):
        if part == "super":
            folder, inner = (folder, inner[:-1]) if inner else (dirname(folder), [])
        elif _file_of(files, join(folder, *inner, part)):
            folder, inner = join(folder, *inner, part), []
        else:
            inner.append(part)
    at_home = folder == own and head not in crates
    return ImportTarget(
        [module] if at_home else _file_of(files, folder, ("mod.rs", *_CRATE_FILES)), ".".join(inner)
    )


def _heads_a_folder(module: Module) -> bool:
    in_crate_folder = basename(module.folder) in _FOLDERS_OF_CRATES
    return in_crate_folder or basename(module.path) in ("mod.rs", *_CRATE_FILES)


def _file_of(files: ModuleIndex, folder: str, names: tuple[str, ...] = ("mod.rs",)) -> list[Module]:
    return files.first([f"{folder}.rs"] * ("mod.rs" in names) + [join(folder, name) for name in names])


def crate_roots(text: str) -> Iterator[tuple[str, str]]:
    """Yield the import root that a `Cargo.toml` declares."""
    manifest = tomllib.loads(text)
    library = manifest.get("lib", {})
    if name := library.get("name") or manifest.get("package", {}).get("name"):
        yield name.replace("-", "_"), dirname(library.get("path", "src/lib.rs"))


def _is_exported(definition: Node, _: str) -> bool:
    return definition.children[0].type == "visibility_modifier"


RUST = Language("rust", "tree_sitter_rust:language", _QUERY, _imports, _is_exported, _resolve)
