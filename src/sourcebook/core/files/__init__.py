"""Reads files without storing them, and decides which files a tool may read."""
