"""What one source file says by itself, before its names are looked up in the others."""

from posixpath import dirname
from typing import NamedTuple

from pydantic import Field

from sourcebook.vault.records import Record

EVERYTHING = "*"


class Import(NamedTuple):
    path: str
    """As the language writes it. Empty for the file's own package, or in JavaScript the file itself."""
    name: str = ""
    """What is taken from there; empty for the module as a whole."""
    alias: str = ""
    """What this file calls it, or `EVERYTHING` for a wildcard."""


class Symbol(NamedTuple):
    name: str
    """`Type.method` for a member."""
    kind: str
    line: int
    exported: bool


class Reference(NamedTuple):
    origin: str
    """The symbol that it stands in; empty at the top level."""
    relation: str
    """`calls`, `extends` or `implements`."""
    name: str


class Rationale(NamedTuple):
    """A comment that gives a reason."""

    text: str
    line: int
    symbol: str
    pin: str = ""


class Module(Record):
    """A source file, or a build file such as `go.mod`, which has only `roots` and no language."""

    doc_id: str
    path: str
    """With forward slashes."""
    language: str | None = None
    package: str = ""
    imports: list[Import] = Field(default_factory=list)
    symbols: list[Symbol] = Field(default_factory=list)
    references: list[Reference] = Field(default_factory=list)
    rationales: list[Rationale] = Field(default_factory=list)
    mentions: list[str] = Field(default_factory=list)
    """Every name in the file, in the languages whose files see their package without an import."""
    roots: list[tuple[str, str]] = Field(default_factory=list)
    """How imports may start, and the path that each start stands for."""

    @property
    def folder(self) -> str:
        return dirname(self.path)
