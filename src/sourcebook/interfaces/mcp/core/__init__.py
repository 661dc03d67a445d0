"""The default tools. Importing the modules declares them."""

from sourcebook.interfaces.mcp.core import adding, finding, reading
from sourcebook.interfaces.mcp.core.toolset import TOOLS

__all__ = ["TOOLS", "adding", "finding", "reading"]
