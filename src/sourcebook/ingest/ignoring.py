"""The rules of `.gitignore` and `.sourcebookignore` files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sourcebook.store.rows import prefix_of

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILES = (".gitignore", ".sourcebookignore")


class _RuleFile(NamedTuple):
    prefix: str
    name: str
    patterns: "GitIgnoreSpec"


Rules = tuple[_RuleFile, ...]
"""From the outermost file in. The last one with a matching pattern decides."""


def rules_in(folder: str | Path) -> Rules:
    files = (Path(folder, name) for name in IGNORE_FILES)
    return tuple(_RuleFile(prefix_of(folder), file.name, _patterns(file)) for file in files if file.is_file())


def rules_above(folder: str, outer: str | None) -> Rules:
    """What a folder inherits from its Git work tree, or from the followed folder `outer` around it.

    Rules that would hide the folder itself are dropped: it was added by name.
    """
    line = [Path(folder), *Path(folder).parents]
    work_tree = next((n for n, path in enumerate(line) if os.path.lexists(path / ".git")), 0)
    rules: Rules = ()
    for level in range(max(work_tree, line.index(Path(outer or folder))), 0, -1):
        rules += rules_in(line[level])
        if ignored_by(rules, str(line[level - 1]), is_folder=True):
            rules = ()
    return rules


def ignored_by(rules: Rules, path: str, *, is_folder: bool) -> str | None:
    """The rule file that hides a path, if one does."""
    for prefix, name, patterns in reversed(rules):
        ignored = patterns.check_file(path[len(prefix) :] + "/" * is_folder).include
        if ignored is not None:
            return prefix + name if ignored else None
    return None


def _patterns(file: Path) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    def is_pattern(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line], backend="simple")
        except ValueError:  # Git, too, lets a malformed pattern match nothing.
            return False
        return True

    lines = file.read_text("utf-8-sig", "surrogateescape").splitlines()
    return GitIgnoreSpec.from_lines(filter(is_pattern, lines))
