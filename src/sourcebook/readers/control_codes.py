"""Removes the control codes and padding that terminals and fixed-width exports leave in a text file."""

import re

_CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[^\n]\x08|[\x00\x1a\ufeff]")
_MARKS = "\x1b\x08\x00\x1a\ufeff"
"""Every match holds one of these, and looking for them is far quicker."""


def without_controls(text: str) -> str:
    """Return the text without colour codes, overstrikes and padding. Line numbers do not change."""
    return _CONTROLS.sub("", text) if any(mark in text for mark in _MARKS) else text
