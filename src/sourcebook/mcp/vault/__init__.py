"""The tools and resources of SwarmVault, on our store. Importing the modules declares them."""

from sourcebook.mcp.vault import graph, resources, wiki, work
from sourcebook.mcp.vault.declaring import TOOLS

__all__ = ["TOOLS", "graph", "resources", "wiki", "work"]
