"""The commands of the wiki, its graph, context packs and tasks. The working directory is the vault."""

from sourcebook.interfaces.cli.vault import graph, packs_and_tasks, wiki
from sourcebook.interfaces.cli.vault.decorator import commands

__all__ = ["commands", "graph", "packs_and_tasks", "wiki"]
