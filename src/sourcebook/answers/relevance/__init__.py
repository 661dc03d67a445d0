"""Decides whether a passage answers a question. `judge` holds the decision; the rest prepares its input."""
