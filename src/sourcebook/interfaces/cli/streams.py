"""Escapes what libraries write to stderr: log lines, warnings, usage errors and tracebacks."""

from typing import Any, TextIO

from sourcebook.text.controls import escape_controls


class EscapingStream:
    """A text stream that escapes control characters, and is otherwise the stream that it wraps."""

    def __init__(self, stream: TextIO) -> None:
        self.rich_proxied_file = stream
        """Rich writes to the stream of this name directly, so our own colours and progress bars work."""

    def write(self, text: str) -> int:
        self.rich_proxied_file.write(escape_controls(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.rich_proxied_file, name)
