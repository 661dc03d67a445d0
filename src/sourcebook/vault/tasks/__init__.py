"""Task ledgers: what was decided, touched and left to do, for whoever takes the work over."""

from sourcebook.vault.tasks.graph_nodes import graph_parts

__all__ = ["graph_parts"]
