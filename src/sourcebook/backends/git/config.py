"""Git's configuration as it applies to one repository, with the syntax that git-config(1) describes."""

import errno
import os
import re
from collections.abc import Iterator
from pathlib import Path

from sourcebook.backends.git.files import read_file
from sourcebook.backends.git.patterns import escape, matches

MAX_FILES = 100
_STATEMENT = re.compile(
    r"""(?x) [#;] .*
    | \[ (?P<section> [\w.-]+ ) (?: [ \t]+ " (?P<subsection> (?: \\. | [^"\\\n] )*+ ) " )? \]
    | (?P<key> [A-Za-z][\w-]* ) [ \t]*
      (?: = (?P<value> (?: \\[\s\S] | " (?: \\[\s\S] | [^"\\\n] )*+ " | [^"\\\n#;] )*+ ) )?"""
)
_QUOTING = re.compile(r'\\([\s\S])|"')
_ESCAPES = {None: "", "\n": "", "n": "\n", "t": "\t", "b": "\b"}


def user_file(name: str) -> Path:
    """Return a file in the user's folder of Git settings."""
    return _expand(os.environ.get("XDG_CONFIG_HOME") or "~/.config") / "git" / name


def read_user_file(path: Path) -> bytes:
    """Read a file of the user's. As Git does, treat one that may not be read as empty."""
    try:
        return read_file(path)
    except PermissionError:
        return b""


class GitConfig:
    """The system's, the user's and the repository's settings. Of two values for a key, the later wins."""

    def __init__(self, git_folder: Path, common_folder: Path) -> None:
        self._git_folder = git_folder
        self._values: dict[str, str] = {}
        self._files_read = 0
        own = common_folder / "config"
        self._remotes = [value for key, value in _entries(own) if re.fullmatch(r"remote\..*\.url", key)]
        for file in (*_machine_files(), own):
            self._load(file)
        if self.is_on("extensions.worktreeconfig"):
            self._load(git_folder / "config.worktree")

    def get(self, key: str) -> str | None:
        """Return the value of a key, given in lower case."""
        return self._values.get(key)

    def is_on(self, key: str) -> bool:
        return _is_true(self._values.get(key, ""))

    def path(self, key: str) -> Path | None:
        return _expand(self._values[key]) if key in self._values else None

    def _load(self, file: Path) -> None:
        self._files_read += 1
        if self._files_read > MAX_FILES:
            raise OSError(errno.ELOOP, f"Git's settings include more than {MAX_FILES} files", str(file))
        for key, value in _entries(file):
            self._values[key] = value
            condition = re.fullmatch(r"includeif\.(.*)\.path", key)
            if key == "include.path" or (condition and self._holds(condition[1], file)):
                self._load(file.parent / _expand(value))

    def _holds(self, condition: str, file: Path) -> bool:
        kind, _, glob = condition.partition(":")
        below = "**" if glob.endswith("/") else ""
        if kind in ("gitdir", "gitdir/i"):
            subjects, glob = [self._git_folder.as_posix()], _absolute_glob(glob, file) + below
        elif kind == "onbranch":
            head = os.fsdecode(read_file(self._git_folder / "HEAD")).strip()
            subjects, glob = [head], f"ref: refs/heads/{glob}{below}"
        elif condition.startswith(prefix := "hasconfig:remote.*.url:"):
            subjects, glob = self._remotes, condition.removeprefix(prefix)
        else:
            return False
        return any(matches(os.fsencode(glob), os.fsencode(one), kind == "gitdir/i") for one in subjects)


def _machine_files() -> list[Path]:
    system, user = os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"), os.environ.get("GIT_CONFIG_GLOBAL")
    files = [] if _is_true(os.environ.get("GIT_CONFIG_NOSYSTEM", "")) else [Path(system)]
    return files + ([user_file("config"), _expand("~/.gitconfig")] if user is None else [Path(user)])


def _entries(file: Path) -> Iterator[tuple[str, str]]:
    section = ""
    for statement in _STATEMENT.finditer(os.fsdecode(read_user_file(file)).replace("\r\n", "\n")):
        if statement["section"]:
            section = statement["section"].lower()
            if statement["subsection"] is not None:
                section += "." + re.sub(r"\\(.)", r"\1", statement["subsection"])
        elif statement["key"]:
            written = "true" if statement["value"] is None else statement["value"].strip(" \t")
            value = _QUOTING.sub(lambda found: _ESCAPES.get(found[1], found[1]), written)
            yield f"{section}.{statement['key'].lower()}", value.partition("\0")[0]


def _absolute_glob(glob: str, file: Path) -> str:
    start, _, rest = glob.partition("/")
    if start in ("~", "."):
        folder = _expand("~") if start == "~" else file.parent
        return f"{os.fsdecode(escape(os.fsencode(folder.resolve().as_posix())))}/{rest}"
    return glob if Path(glob).is_absolute() else f"**/{glob}"


def _expand(path: str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path raises on `~nobody`)


def _is_true(value: str) -> bool:
    return value.lower() not in ("", "0", "false", "no", "off")
