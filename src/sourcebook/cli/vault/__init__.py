"""The commands of the wiki, its graph, context packs and tasks. The working directory is the vault."""

from sourcebook.cli.vault import graph, wiki, work
from sourcebook.cli.vault.declaring import commands

__all__ = ["commands", "graph", "wiki", "work"]
