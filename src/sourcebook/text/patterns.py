"""Compiles a caller's pattern for RE2, which takes linear time whatever the pattern is."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from sourcebook.errors import InvalidArgumentError
from sourcebook.text.limits import LIMITS, check_text

Finder = Callable[[str], Iterator[tuple[int, int]]]
"""Yields where each match in a text starts, and where its last line ends. No two share a line."""

_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|]")
_TOKEN = re.compile(
    r"""(?sx) \\Q.*?(?:\\E|\Z)
    | \[ (?P<negated>\^)? (?P<members> \]? (?: \[:\^?[a-z]+:\] | \\. | [^\]] )* ) \]
    | (?<=[^\^ (|]) (?<!\.[*+]) (?P<gap> [ ] | \\s\+ ) (?=[^ *+?{$.)|])
    | \\[pP](?:\{[^}]*\}|.) | \\."""
)
_GAP = r"(?:`|\*\*|\]\([^)\s]*\))*(?:[\t\p{Zs}]+|[\t ]*\n[\t >]*)(?:`|\*\*|\[)*"
"""What a reader takes for a space: also one line break, and the edges of a link, of code or of bold text."""
_WITHIN_A_LINE = {r"\s": r"[^\S\n]", r"\W": r"[^\w\n]", r"\D": r"[^\d\n]"}


def has_special_characters(pattern: str) -> bool:
    return bool(_SPECIAL.search(pattern))


def compile_pattern(pattern: str, *, literal: bool, ignore_case: bool | None) -> Finder:
    """Return a finder that matches within a line, except that a space between words may be a line break.

    If `ignore_case` is None, case matters only when the pattern has a capital letter.
    """
    import re2

    if not check_text("The pattern", pattern, LIMITS["query_chars"]):
        raise InvalidArgumentError("The pattern is empty. Give the text or the regular expression to find.")
    pattern = unicodedata.normalize("NFC", pattern)
    if literal:
        pattern = _SPECIAL.sub(r"\\\g<0>", pattern)
    if ignore_case is None:
        ignore_case = not any(map(str.isupper, _TOKEN.sub(lambda token: token["members"] or "", pattern)))
    options = re2.Options()
    options.log_errors, options.never_capture, options.case_sensitive = False, True, not ignore_case
    try:
        re2.compile(pattern, options)  # As it was given, so that an error quotes the caller's own text.
        compiled = re2.compile(rf"(?m)(?:{_TOKEN.sub(_rewritten, pattern)})[^\n]*\n?", options)
    except re2.error as error:
        fault = error.args[0].decode(errors="replace")[:200]
        raise InvalidArgumentError(
            f"The pattern is not a valid regular expression ({fault}). "
            "Escape special characters with a backslash, or search with `literal`. "
            "Lookaround and backreferences are not supported."
        ) from error

    def find(text: str) -> Iterator[tuple[int, int]]:
        for match in compiled.finditer(text):
            start, end = match.span()
            if start < end:  # Else it is the end of the text, where no line starts.
                yield start, end - (text[end - 1] == "\n")

    return find


def _rewritten(token: re.Match[str]) -> str:
    if token["gap"]:
        return _GAP
    if token["negated"]:
        members = token["members"]
        return "[^\\n" + "\\" * members.startswith(("-", "]")) + members + "]"
    return _WITHIN_A_LINE.get(token[0], token[0])
