"""Which paths of a folder are ignored: by `.sourcebookignore` files, and otherwise as Git decides."""

import os
import stat
from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from sourcebook.backends.git.config import read_user_file
from sourcebook.backends.git.files import MAX_TEXT_BYTES, read_file
from sourcebook.backends.git.patterns import Patterns
from sourcebook.backends.git.repository import Repository, work_tree_around
from sourcebook.backends.store.rows import prefix_of
from sourcebook.errors import FetchError

GIT_IGNORE, OWN_IGNORE = ".gitignore", ".sourcebookignore"
_RULE_ENTRIES = (".git", GIT_IGNORE, OWN_IGNORE)
_compiled = lru_cache(256)(Patterns)


class _RuleFile(NamedTuple):
    path: str
    prefix: str
    """The folder that its patterns are relative to."""
    patterns: Patterns


@dataclass(frozen=True, slots=True)
class Rules:
    """The rules in force in one folder. Each list of files runs from the weakest to the strongest."""

    own: tuple[_RuleFile, ...] = ()
    git: tuple[_RuleFile, ...] = ()
    repository: Repository | None = None
    inherited: str | None = None
    """The rule file by which Git ignores this whole folder, if it is walked only for its tracked files."""

    def within(self, folder: str, names: Container[str]) -> "Rules":
        """Return the rules in a subfolder, which has entries of these `names`."""
        rules = replace(self, inherited=self._hiding_file(folder, is_folder=True))
        if ".git" in names and (repository := Repository(Path(folder))).exists:
            rules = Rules(self.own, repository=repository)
            user, local = repository.user_exclude_file, repository.exclude_file
            git = rules._load(user, folder, read_user_file(user)) + rules._load(
                local, folder, read_file(local)
            )
            rules = replace(rules, git=git)
        if GIT_IGNORE in names:
            rules = replace(rules, git=rules.git + rules._load_listed(folder, GIT_IGNORE))
        if OWN_IGNORE in names:
            rules = replace(rules, own=rules.own + rules._load_listed(folder, OWN_IGNORE))
        return rules

    def ignored_by(self, path: str, *, is_folder: bool) -> str | None:
        """Return the rule file that hides an entry of this folder. Git's rules never hide what Git tracks."""
        file = self._hiding_file(path, is_folder=is_folder)
        if file is None or self.repository is None or any(file == own.path for own in self.own):
            return file
        return None if self.repository.tracks(Path(path)) else file

    def showing(self, folder: str) -> "Rules":
        """Return these rules without the files that hide a subfolder."""
        rules = self
        while hiding := rules._hiding_file(folder, is_folder=True):
            own, git = (tuple(one for one in files if one.path != hiding) for files in (rules.own, rules.git))
            rules = Rules(own, git, self.repository)
        return rules

    def _hiding_file(self, path: str, *, is_folder: bool) -> str | None:
        for file in reversed(self.own if self.inherited else self.git + self.own):
            relative = path[len(file.prefix) :].replace(os.sep, "/")
            if self.repository:
                relative = self.repository.spelling(relative)
            ignores = file.patterns.ignores(os.fsencode(relative), is_folder=is_folder)
            if ignores is not None:
                return file.path if ignores else self.inherited
        return self.inherited

    def _load_listed(self, folder: str, name: str) -> tuple[_RuleFile, ...]:
        file = Path(folder, name)
        is_link = stat.S_ISLNK(file.lstat().st_mode)  # Raises if the file is out of reach: it is not absent.
        if is_link and name == GIT_IGNORE and self.repository:
            return ()  # Git does not follow it.
        return self._load(file, folder, read_file(file))

    def _load(self, file: Path, folder: str, content: bytes) -> tuple[_RuleFile, ...]:
        if not content:
            return ()
        patterns = _compiled(content, bool(self.repository and self.repository.ignores_case))
        return (_RuleFile(str(file), prefix_of(folder), patterns),)


class ListedRules:
    """The rules of the folder `top` of a repository or bucket, which is known only as a list of paths.

    `read` returns the content of a rule file, or nothing if there is none. It may be asked above `top`.
    """

    def __init__(self, top: str, read: Callable[[str], bytes]) -> None:
        self._top, self._read = f"{top}/" if top else "", read
        self._within: dict[str, Rules | str] = {}
        """For each folder, its rules, or else the rule file that hides all of it."""

    def ignored_by(self, relative: str) -> str | None:
        """Return the rule file that hides a file, or a folder on the way to it from `top`."""
        path, folder = self._top + relative, ""
        rules = self._entered(folder, Rules())
        for name in path.split("/")[:-1]:
            folder += f"{name}/"
            rules = rules if isinstance(rules, str) else self._entered(folder, rules)
        return rules if isinstance(rules, str) else rules.ignored_by(path, is_folder=False)

    def _entered(self, folder: str, outer: Rules) -> Rules | str:
        if folder not in self._within:
            if self._top.startswith(folder):  # It was added by name.
                outer = outer.showing(folder[:-1])
            self._within[folder] = outer.ignored_by(folder[:-1], is_folder=True) or Rules(
                outer.own + self._load(folder, OWN_IGNORE), outer.git + self._load(folder, GIT_IGNORE)
            )
        return self._within[folder]

    def _load(self, folder: str, name: str) -> tuple[_RuleFile, ...]:
        content = self._read(folder + name)
        if len(content) > MAX_TEXT_BYTES:
            raise FetchError(f"Its {folder}{name} is larger than {MAX_TEXT_BYTES // 2**20} MB. Shorten it.")
        return (_RuleFile(folder + name, folder, _compiled(content)),) if content else ()


def rules_above(folder: str, outer: str | None) -> Rules:
    """Return the rules that a folder inherits from its Git work tree, or from the followed folder `outer`.

    A rule file that would hide the folder itself is dropped: the folder was added by name.
    """
    line = [Path(folder), *Path(folder).parents]
    top = max(line.index(work_tree_around(line[0]) or line[0]), line.index(Path(outer or folder)))
    rules = Rules()
    for level in range(top, 0, -1):
        names = [name for name in _RULE_ENTRIES if os.path.lexists(line[level] / name)]
        rules = rules.within(str(line[level]), names).showing(str(line[level - 1]))
    return rules
