"""The names that `--tools` accepts. A new set is a module with a `TOOLS`, and one line here."""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

from sourcebook.errors import InvalidArgumentError

if TYPE_CHECKING:
    from sourcebook.interfaces.mcp.tools import ToolSet

MODULES = {
    "core": "sourcebook.interfaces.mcp.core",
    "rag": "sourcebook.interfaces.mcp.rag",
    "reader": "sourcebook.interfaces.mcp.reader",
    "vault": "sourcebook.interfaces.mcp.vault",
    "authoring": "sourcebook.interfaces.mcp.agent_files",
}
DEFAULT = ("core",)


def parse(given: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct names in comma-separated lists, or raise if one is unknown."""
    names = tuple(dict.fromkeys(name for text in given for name in text.lower().replace(",", " ").split()))
    unknown = [name for name in names if name not in MODULES]
    if unknown or not names:
        fault = f"There is no tool set {unknown[0]!r}" if unknown else "No tool set is named"
        raise InvalidArgumentError(f"{fault}. Choose from: {', '.join(MODULES)}.")
    return names


def load(names: Iterable[str]) -> list["ToolSet"]:
    return [import_module(MODULES[name]).TOOLS for name in parse(names)]
