"""Compares words by meaning, with the embedding model."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from sourcebook.answers.tables.questions.meanings import Similarity

if TYPE_CHECKING:
    from sourcebook.backends.models.registry import Models


def similarity_of(models: "Models") -> Similarity:
    """Return a comparison that loads the model only when it is first used, and embeds each text once."""
    embed = lru_cache(maxsize=None)(lambda text: models.likeness().embed_query(text))

    def similarity(word: str, texts: Sequence[str]) -> list[float]:
        return [float(embed(word) @ embed(text.lower())) for text in texts]

    return similarity
