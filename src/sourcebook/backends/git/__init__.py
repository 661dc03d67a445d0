"""Reads a Git repository without running Git, which may be absent or run commands from its config."""
