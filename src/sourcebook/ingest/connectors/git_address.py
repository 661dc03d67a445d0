"""The address of a repository, as pip spells it, and the web addresses of its files."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from sourcebook.errors import InvalidArgumentError
from sourcebook.ingest.addresses import shown_as_given

_FORM = (
    "Write it as git+https://host/team/repository@branch#subdirectory=folder, or with git+ssh or git+file."
)
_HOST = re.compile(r"(\w[\w.-]*|\[[\da-f:.]+\])(:\d{1,5})?")
_USER = re.compile(r"\w[\w.+-]*")
_REF = re.compile(r"\w[^\x00-\x20\x7f~^:?*\[\\]*")
_LINKS = {
    "github": "{home}/blob/{commit}/{path}?plain=1 #L",
    "gitlab": "{home}/-/blob/{commit}/{path}?plain=1 #L",
    "bitbucket": "{home}/src/{commit}/{path} #lines-",
    "gitea": "{home}/src/commit/{commit}/{path}?display=source #L",
}
_ALIKE = {"codeberg": "gitea", "forgejo": "gitea"}


@dataclass(frozen=True, slots=True)
class GitAddress:
    scheme: str
    host: str
    """With its port."""
    path: str
    ref: str
    subdirectory: str
    forge: str
    """Whose web addresses the host uses, if the user said so."""
    user: str = field(repr=False)
    password: str = field(repr=False)

    @property
    def clone_url(self) -> str:
        """Over SSH, the user's name is part of the address. Over HTTP it may be a token."""
        user = f"{self.user}@" if self.user and self.scheme == "ssh" else ""
        return f"{self.scheme}://{user}{self.host}{self.path}"

    @property
    def url(self) -> str:
        """The address as it is stored."""
        options = {"subdirectory": self.subdirectory, "forge": self.forge}
        fragment = urlencode(
            {key: value for key, value in options.items() if value}, safe="/", quote_via=quote
        )
        return self._at(self.ref) + (f"#{fragment}" if fragment else "")

    @property
    def name(self) -> str:
        return (
            PurePosixPath(self.subdirectory or unquote(self.path).removesuffix(".git")).name or "repository"
        )

    def source_of(self, path: str) -> str:
        return f"{self._at(self.ref)}#path=/{path}"

    def link(self, commit: str, path: str) -> str:
        """Return a file's address at a commit, in the form of `NewDocument.link`."""
        if self.scheme == "file":
            return f"{self._at(commit)}#path=/{quote(path)} &line="
        host = self.host.rsplit(":", 1)[0] if self.scheme == "ssh" else self.host
        named = (_ALIKE.get(word, word) for word in (*_LINKS, *_ALIKE) if word in host)
        home = f"{'http' if self.scheme == 'http' else 'https'}://{host}{self.path.removesuffix('.git')}"
        return _LINKS[self.forge or next(named, "github")].format(home=home, commit=commit, path=quote(path))

    def _at(self, ref: str) -> str:
        return f"git+{self.clone_url}" + (f"@{quote(ref)}" if ref else "")


def parse_git_url(text: str) -> GitAddress:
    """Parse an address, refusing whatever git or ssh could take for an option or a command."""
    try:
        parts = urlsplit(text.strip())
        options = dict(parse_qsl(parts.fragment.replace("+", "%2B"), strict_parsing=True))
    except ValueError:
        raise _refusal(text, "cannot be parsed") from None
    scheme, host = parts.scheme.removeprefix("git+"), parts.netloc.rpartition("@")[2].lower()
    path, at, ref = parts.path.rpartition("@") if "@" in parts.path else (parts.path, "", "")
    user, subdirectory = (
        unquote(parts.username or ""),
        PurePosixPath(options.pop("subdirectory", "").strip("/")),
    )
    forge = options.pop("forge", "")
    faults = {
        "has another protocol": scheme not in ("https", "http", "ssh", "file"),
        "has no valid host": bool(host) if scheme == "file" else not _HOST.fullmatch(host),
        "has no valid user": scheme == "ssh" and user and not _USER.fullmatch(user),
        "has no valid path": not path.startswith("/")
        or not path.strip("/")
        or not unquote(path).isprintable(),
        "has no valid branch": at and not _REF.fullmatch(unquote(ref)),
        "has a subdirectory outside the repository": ".." in subdirectory.parts or "\0" in str(subdirectory),
        f"has a forge other than {', '.join(_LINKS)}": forge and forge not in _LINKS,
        "has an unknown option": options or parts.query,
    }
    if fault := next((fault for fault, found in faults.items() if found), None):
        raise _refusal(text, fault)
    path, folder = quote(unquote(path).rstrip("/"), safe="/~:+"), "/".join(subdirectory.parts)
    return GitAddress(scheme, host, path, unquote(ref), folder, forge, user, unquote(parts.password or ""))


def _refusal(text: str, fault: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"The address {shown_as_given(text)!r} {fault}. {_FORM}")
