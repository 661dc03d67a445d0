"""The tools and resources of SwarmVault, on our store. Importing the modules declares them."""

from sourcebook.interfaces.mcp.vault import graph, packs_and_tasks, resources, wiki
from sourcebook.interfaces.mcp.vault.decorator import TOOLS

__all__ = ["TOOLS", "graph", "packs_and_tasks", "resources", "wiki"]
