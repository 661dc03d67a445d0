"""Checks that the configured embedding model is the one that made a corpus's vectors."""

from typing import TYPE_CHECKING

from sourcebook.backends.store.view import View
from sourcebook.errors import ModelChangedError

if TYPE_CHECKING:
    from sourcebook.backends.models.vectors import Embedder


def check_model(view: View, embedder: "Embedder") -> None:
    """Raise `ModelChangedError` if it is not. Two models' vectors cannot be compared, even at equal size."""
    if view.model and view.model.fingerprint != embedder.fingerprint:
        now = embedder.name if embedder.name != view.model.name else f"a different {embedder.name}"
        raise ModelChangedError(
            f"The stored vectors were made by {view.model.name}, but the embedding model is now {now}. "
            "Run `sourcebook reindex` to re-embed with the new model, or set SOURCEBOOK_EMBEDDING_MODEL "
            "back. Nothing has been lost, and keyword search still works."
        )
