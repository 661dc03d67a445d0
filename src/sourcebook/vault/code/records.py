"""What is known about one source file before its names are resolved against other files."""

from posixpath import dirname
from typing import NamedTuple

from pydantic import Field

from sourcebook.vault.records import VaultRecord

EVERYTHING = "*"


class Import(NamedTuple):
    path: str
    """The path as written. It is empty for the file's own package, or in JavaScript for the file itself."""
    name: str = ""
    """The imported name, or "" for the whole module."""
    alias: str = ""
    """The local name, or `EVERYTHING` for a wildcard."""


class Symbol(NamedTuple):
    name: str
    """`Type.method` for a member."""
    kind: str
    line: int
    exported: bool


class SymbolReference(NamedTuple):
    origin: str
    """The enclosing symbol, or "" at the top level."""
    relation: str
    """`calls`, `extends` or `implements`."""
    name: str


class Rationale(NamedTuple):
    """A comment that gives a reason."""

    text: str
    line: int
    symbol: str
    pin: str = ""


class Module(VaultRecord):
    """A source file, or a build file such as `go.mod`, which has only `roots` and no language."""

    doc_id: str
    path: str
    """The file's path, with forward slashes."""
    language: str | None = None
    package: str = ""
    imports: list[Import] = Field(default_factory=list)
    symbols: list[Symbol] = Field(default_factory=list)
    references: list[SymbolReference] = Field(default_factory=list)
    rationales: list[Rationale] = Field(default_factory=list)
    mentions: list[str] = Field(default_factory=list)
    """Every name in the file. It is set for languages where files see their package without an import."""
    roots: list[tuple[str, str]] = Field(default_factory=list)
    """Pairs of an import prefix and the path that it maps to."""

    @property
    def folder(self) -> str:
        return dirname(self.path)
