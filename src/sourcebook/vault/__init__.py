"""A wiki and a graph compiled from the documents, with context packs, tasks and saved answers."""

from sourcebook.vault.layout import Vault

__all__ = ["Vault"]
