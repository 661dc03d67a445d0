"""Answers without a chat model: which words of the documents answer, and whether any do."""
