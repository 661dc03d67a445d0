"""Compiles the documents into the wiki and the graph, and stages changes for review."""
