"""A wiki and a graph compiled from a corpus, with context packs and task ledgers beside them."""

from sourcebook.vault.layout import Vault

__all__ = ["Vault"]
