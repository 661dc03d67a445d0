"""Redaction patterns that a user wrote. They may be invalid or slow, so each is checked and timed."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sourcebook.errors import InvalidArgumentError

if TYPE_CHECKING:
    import regex

_BASE_SECONDS = 2
_CHARS_A_SECOND = 1_000_000
_FLAGS = "ims"
_FLAGS_WITHOUT_EFFECT = "dguvy"


@dataclass(frozen=True, slots=True)
class CustomPattern:
    """A regular expression, with its flags as JavaScript writes them. Each match is a secret of type `id`."""

    id: str
    pattern: str
    flags: str = ""
    placeholder: str | None = None

    def compiled(self) -> "regex.Pattern[str]":
        import regex

        if unknown := set(self.flags) - set(_FLAGS + _FLAGS_WITHOUT_EFFECT):
            raise self._error(f"has the unknown flag {min(unknown)!r}. Use i, m or s")
        inline = "".join(f"(?{flag})" for flag in _FLAGS if flag in self.flags)
        try:
            return regex.compile(inline + self.pattern)
        except (regex.error, RecursionError, OverflowError) as error:
            raise self._error(f"is not a valid regular expression ({error}). Correct it") from error

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Return the offsets of the matches. Raise if it takes too long, so that no text goes unsearched."""
        seconds = _BASE_SECONDS + len(text) // _CHARS_A_SECOND
        try:
            return [match.span() for match in self.compiled().finditer(text, timeout=seconds) if match[0]]
        except TimeoutError as error:
            raise self._error(f"took over {seconds} s on one text. Simplify it") from error

    def _error(self, fault: str) -> InvalidArgumentError:
        return InvalidArgumentError(f"The redaction pattern {self.id!r} in swarmvault.config.json {fault}.")
