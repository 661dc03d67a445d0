"""The pattern language of gitignore files. As in Git, patterns and paths are compared as bytes."""

import codecs
import re
import string
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(rb"\\.|\[[!^]?+\]?+(?:\\.|\[:[^\[\]]*:\]|[^\]\\])*+\]|\*+|.", re.DOTALL)
_CLASS_MEMBER = re.compile(rb"\[:([^\[\]]*):\]|(\\.|.)(?:-(\\.|.))?", re.DOTALL)
_WITHOUT_TRAILING_SPACES = re.compile(rb"(?: *+(?:\\.|[^ ]))*+", re.DOTALL)
_NAMED_CLASSES = {
    b"alnum": string.ascii_letters + string.digits,
    b"alpha": string.ascii_letters,
    b"blank": " \t",
    b"cntrl": "".join(map(chr, [*range(32), 127])),
    b"digit": string.digits,
    b"graph": "".join(map(chr, range(33, 127))),
    b"lower": string.ascii_lowercase,
    b"print": "".join(map(chr, range(32, 127))),
    b"punct": string.punctuation,
    b"space": " \t\n\r",
    b"upper": string.ascii_uppercase,
    b"xdigit": string.hexdigits,
}
_NOTHING = b"(?!)"
"""What a malformed pattern matches."""


class _Pattern(NamedTuple):
    expression: bytes
    ignores: bool
    folders_only: bool
    is_anchored: bool
    """Whether it is matched against the whole path, and not only the last name in it."""


class Patterns:
    """The patterns of one ignore file."""

    def __init__(self, content: bytes, ignore_case: bool = False) -> None:
        self._patterns = list(_parse(content))
        self._flags = re.DOTALL | (re.IGNORECASE if ignore_case else 0)
        self._alternations = {
            is_folder: (self._alternation(is_folder, False), self._alternation(is_folder, True))
            for is_folder in (False, True)
        }

    def ignores(self, path: bytes, *, is_folder: bool) -> bool | None:
        """Return whether the last matching pattern ignores a path, or None if no pattern matches."""
        last = -1
        subjects = (path.rpartition(b"/")[2], path)
        for (expression, lines), subject in zip(self._alternations[is_folder], subjects, strict=True):
            if (match := expression.fullmatch(subject)) and match.lastindex:
                last = max(last, lines[match.lastindex - 1])
        return self._patterns[last].ignores if last >= 0 else None

    def _alternation(self, is_folder: bool, anchored: bool) -> tuple[re.Pattern[bytes], list[int]]:
        """Return one expression that tries the last pattern first, and the pattern behind each group."""
        lines = [
            line
            for line, pattern in reversed(list(enumerate(self._patterns)))
            if pattern.is_anchored == anchored and (is_folder or not pattern.folders_only)
        ]
        return re.compile(b"|".join(self._patterns[n].expression + b"()" for n in lines), self._flags), lines


def matches(glob: bytes, path: bytes, ignore_case: bool = False) -> bool:
    """Return whether a glob matches the whole of a path."""
    return bool(re.fullmatch(_translate(glob), path, re.DOTALL | (re.IGNORECASE if ignore_case else 0)))


def escape(name: bytes) -> bytes:
    """Return a pattern that matches only this text."""
    return re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", name)


def _parse(content: bytes) -> Iterator[_Pattern]:
    for line in content.removeprefix(codecs.BOM_UTF8).split(b"\n"):
        kept = _WITHOUT_TRAILING_SPACES.match(line.removesuffix(b"\r"))
        if kept and kept[0] and not line.startswith(b"#"):
            glob = kept[0].removeprefix(b"!").removesuffix(b"/")
            yield _Pattern(
                _translate(glob.removeprefix(b"/")),
                ignores=not line.startswith(b"!"),
                folders_only=kept[0].endswith(b"/"),
                is_anchored=b"/" in glob,
            )


def _translate(glob: bytes) -> bytes:
    """Turn a glob into a regular expression. Atomic groups keep a hostile one from being exponential."""
    names: list[list[bytes]] = [[]]
    for token in _TOKEN.finditer(glob):
        if token[0] in (b"[", b"\\"):  # A class that is never closed, or an escape of nothing.
            return _NOTHING
        if token[0] in (b"/", b"\\/"):
            names.append([])
        else:
            names[-1].append(token[0])
    if _is_double_star(names[-1]):
        names.append([b"*"])
    runs = [b""]
    for name in names[:-1]:
        if _is_double_star(name):
            runs.append(b"")
        else:
            runs[-1] += _translate_name(name) + b"/"
    runs[-1] += _translate_name(names[-1])
    return _join(runs, b"(?:[^/]*+/)*")


def _is_double_star(tokens: list[bytes]) -> bool:
    return len(tokens) == 1 and tokens[0].startswith(b"**")


def _translate_name(tokens: list[bytes]) -> bytes:
    runs = [b""]
    for token in tokens:
        if token.startswith(b"*"):
            runs.append(b"")
        elif token.startswith(b"["):
            runs[-1] += _translate_class(token[1:-1])
        else:
            runs[-1] += b"[^/]" if token == b"?" else re.escape(token[-1:])
    return _join(runs, b"[^/]*")


def _join(runs: list[bytes], wildcard: bytes) -> bytes:
    """Put a wildcard between the runs. The earliest place for an inner run is as good as any later one."""
    if len(runs) == 1:
        return runs[0]
    inner = b"".join(b"(?>%b?%b)" % (wildcard, run) for run in runs[1:-1])
    return runs[0] + inner + wildcard + runs[-1]


def _translate_class(body: bytes) -> bytes:
    negated = body.startswith((b"!", b"^"))
    members: set[int] = set()
    for member in _CLASS_MEMBER.finditer(body, int(negated)):
        name, low, high = member.groups()
        if name is None:
            members.update([low[-1]], range(low[-1], (high or low)[-1] + 1))
        elif name in _NAMED_CLASSES:
            members.update(_NAMED_CLASSES[name].encode())
        else:
            return _NOTHING
    return b"(?!/)[%b%b]" % (b"^" * negated, re.escape(bytes(sorted(members))))
