"""Recognises source files and build files by their names."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from posixpath import basename, splitext

from sourcebook.vault.code import go, java, javascript, python, rust
from sourcebook.vault.code.base import Language

_LANGUAGES = {
    f".{ending}": language
    for endings, language in (
        ("py pyi", python.PYTHON),
        ("js jsx mjs cjs", javascript.JAVASCRIPT),
        ("ts mts cts", javascript.TYPESCRIPT),
        ("tsx", javascript.TSX),
        ("go", go.GO),
        ("rs", rust.RUST),
        ("java", java.JAVA),
    )
    for ending in endings.split()
}
_BUILD_FILES = {
    "go.mod": go.module_roots,
    "Cargo.toml": rust.crate_roots,
    "package.json": javascript.package_roots,
    "[jt]sconfig*.json": javascript.config_roots,
}
_NUMBER = re.compile(r" \(\d+\)$")


def file_name(doc_id: str) -> str:
    """Return the file name without the number that the store adds to a duplicate, as in `mod.rs (2)`."""
    return _NUMBER.sub("", basename(doc_id))


def language_for(doc_id: str) -> Language | None:
    return _LANGUAGES.get(splitext(file_name(doc_id))[1].lower())


def language_of(doc_id: str) -> str | None:
    language = language_for(doc_id)
    return language.name if language else None


def is_code(doc_id: str) -> bool:
    """Return whether the document is source code or a build file."""
    return bool(language_for(doc_id) or roots_reader(doc_id))


def roots_reader(doc_id: str) -> Callable[[str], Iterable[tuple[str, str]]] | None:
    """Return the function that reads `Module.roots` from this build file, or None for other files."""
    name = file_name(doc_id)
    return next((read for pattern, read in _BUILD_FILES.items() if fnmatchcase(name, pattern)), None)
