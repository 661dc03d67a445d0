"""Agents as their authors write them: loading, checking and editing."""
