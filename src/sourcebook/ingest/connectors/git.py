"""A git repository. A file's version is its blob's id.

No clone is kept, since it would hold text that was redacted or removed. A sync asks for the branch's tip,
and only if that has moved downloads its trees, and then the blobs that changed.
"""

import re
import shutil
import subprocess
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO
from urllib.parse import urlsplit

from sourcebook.errors import FetchError
from sourcebook.ingest.addresses import UnavailableError, checked_addresses
from sourcebook.ingest.connectors.followed import Followed
from sourcebook.ingest.connectors.git_address import GitAddress
from sourcebook.ingest.connectors.git_command import Git, RedirectedError, scratch_folder
from sourcebook.ingest.connectors.protocol import DOWNLOAD_TIMEOUTS, BrokenError, Listing, bytes_of
from sourcebook.ingest.file_bytes import check_size
from sourcebook.ingest.ignore_rules import OWN_IGNORE, ListedRules
from sourcebook.ingest.items import IngestItem
from sourcebook.readers.base import READERS_VERSION
from sourcebook.records import Problem

BLOBS_A_REQUEST = 500

_COMMIT_ID = re.compile(r"[0-9a-f]{40}")
_LFS_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\r?\n(.+\n)*?oid sha256:")
_NOT_FILES = {b"120000": "It is a symbolic link.", b"160000": "It is a submodule. Add its repository."}
_SCP_LIKE = re.compile(r"(?:[^@/]+@)?([^:/]{2,}):(?!//)")
_DEEPER = ("--deepen=32", "--deepen=1024", "--unshallow")


class Repository:
    def __init__(self, followed: Followed, address: GitAddress, resources: ExitStack) -> None:
        self._followed, self._address, self._resources = followed, address, resources
        self._folder = resources.enter_context(scratch_folder())
        self._git, self._seconds = Git(self._folder, address.url), followed.settings.fetch_timeout
        self._ref = ""
        self._paths: dict[str, str] = {}
        self._changed: dict[str, None] = {}
        """The blobs that differ from what is stored, in the order of the listing."""
        self._dates: dict[str, str] = {}
        self._deeper = iter(_DEEPER)

    def list(self) -> Listing:
        followed, remote = self._followed, self._followed.remote
        listing = Listing(state={"tip": self._connect(), "readers": READERS_VERSION})
        is_settled = (
            remote.complete and not remote.error and not any(s.error for s in followed.known.values())
        )
        folder = self._address.subdirectory
        if is_settled and listing.state == remote.state:
            prefix, applied = self._address.source_of(""), ListedRules(folder, lambda _: b"")
            for source in [*followed.known, *remote.broken]:
                known = followed.known.get(source)
                self._list_file(listing, applied, source.removeprefix(prefix), known.stamp if known else None)
            return listing
        rules = ListedRules(folder, self._rule_file)
        for path, (mode, blob) in self._tree.items():
            if folder and not path.startswith(f"{folder}/"):
                continue
            if mode in _NOT_FILES or not path.isprintable():
                reason = _NOT_FILES.get(mode, "Its name is not printable UTF-8. Rename it.")
                listing.skipped.append(Problem(self._address.source_of(ascii(path)[1:-1]), reason))
            else:
                self._list_file(listing, rules, path, blob)
        stale = (
            item for item in listing.items if item.file and item.file.version != followed.stored_version(item)
        )
        self._changed = dict.fromkeys(self._tree[self._paths[item.source]][1] for item in stale)
        return listing

    def fetch(self, item: IngestItem) -> IngestItem:
        if not self._changed and (reason := self._followed.remote.broken.get(item.source)):
            raise BrokenError(reason)
        path = self._paths[item.source]
        data = self._blob(self._tree[path][1])
        if _LFS_POINTER.match(data[:1024]):
            raise BrokenError("It is kept in Git LFS. Clone the repository, and add the file from there.")
        assert item.file
        return replace(
            item,
            load=bytes_of(data),
            file=replace(item.file, version=self._tree[path][1]),
            link=self._address.link(self._commit, path),
            properties={"modified": date} if (date := self._date_of(path)) else None,
        )

    def _rule_file(self, path: str) -> bytes:
        """Git's own rules are left out, since they never hide a committed file."""
        is_there = path.endswith(OWN_IGNORE) and path in self._tree
        return self._blob(self._tree[path][1]) if is_there else b""

    def _list_file(self, listing: Listing, rules: ListedRules, path: str, blob: str | None) -> None:
        source, folder = self._address.source_of(path), self._address.subdirectory
        self._paths[source] = path
        self._followed.list_file(listing, rules, source, path.removeprefix(f"{folder}/"), blob)

    def _connect(self) -> str:
        """Return the id that the branch or tag has now."""
        git, address = self._git, self._address
        git.run("init", "--quiet", "--bare", "--template=", seconds=self._seconds)
        if address.scheme.startswith("http") and (address.user or address.password):
            git.sign_in(address.user, address.password)
        if address.scheme == "file":
            git.settings["remote.origin.uploadpack"] = "git -c uploadpack.allowFilter=true upload-pack"
        git.settings["remote.origin.url"] = address.clone_url
        if not self._followed.settings.allow_private_urls:
            self._guard()
        try:
            return self._tip()
        except RedirectedError:  # As GitLab does, to the same address with `.git`.
            git.settings["remote.origin.url"] = address.clone_url.removesuffix(".git") + ".git"
            return self._tip()

    def _guard(self) -> None:
        """Refuse a private address, after the user's own rewriting of URLs and their SSH aliases."""
        url = self._git.run("ls-remote", "--get-url", "origin", seconds=self._seconds).decode().strip()
        parts, settings = urlsplit(url), self._followed.settings
        host = short[1] if (short := _SCP_LIKE.match(url)) else parts.hostname
        if host and parts.scheme in ("http", "https"):
            found = checked_addresses(host, self._address.url, settings)
            pinned = ",".join(f"[{one}]" if ":" in one else one for one in found)
            port = parts.port or (443 if parts.scheme == "https" else 80)
            self._git.settings |= {
                "http.curloptResolve": f"{host}:{port}:{pinned}",
                "http.followRedirects": "false",
            }
        elif host:
            checked_addresses(_ssh_host(host, self._seconds), self._address.url, settings)

    def _tip(self) -> str:
        ref = self._address.ref
        names = [f"refs/heads/{ref}", f"refs/tags/{ref}"] if ref else ["HEAD"]
        lines = self._git.run("ls-remote", "origin", *names, seconds=self._seconds).decode(errors="replace")
        tips = {name: tip for tip, _, name in (line.partition("\t") for line in lines.splitlines())}
        self._ref = next(filter(tips.__contains__, names), ref if _COMMIT_ID.fullmatch(ref) else "")
        if not self._ref:
            missing = f"no branch or tag {ref!r}" if ref else "no default branch"
            raise FetchError(f"{self._address.url} has {missing}. Name one after `@`, or a whole commit id.")
        return tips.get(self._ref, ref)

    def _download(self, *arguments: str, stdin: bytes = b"") -> None:
        options = ("--quiet", "--no-tags", "--filter=blob:none")
        self._git.settings |= {
            "remote.origin.promisor": "true",
            "remote.origin.partialCloneFilter": "blob:none",
        }
        self._git.run("fetch", *options, *arguments, stdin=stdin, seconds=self._seconds * DOWNLOAD_TIMEOUTS)

    def _local(self, *arguments: str) -> bytes:
        return self._git.run("--literal-pathspecs", *arguments, seconds=self._seconds * DOWNLOAD_TIMEOUTS)

    @cached_property
    def _commit(self) -> str:
        self._download("--depth=1", "origin", self._ref)
        return self._local("rev-parse", "FETCH_HEAD^{commit}").decode().strip()

    @cached_property
    def _tree(self) -> dict[str, tuple[bytes, str]]:
        """The mode and id of each file in the subdirectory, and of each rule file above it, by path."""
        folder = self._address.subdirectory
        wanted = [f"{folder}/", *(str(above / OWN_IGNORE) for above in PurePosixPath(folder).parents)]
        rows = self._local("ls-tree", "-r", "-z", self._commit, "--", *(wanted if folder else ()))
        entries = (row.split(b"\t", 1) for row in rows.split(b"\0") if row)
        return {_path(name): (facts[:6], facts.split()[2].decode()) for facts, name in entries}

    @cached_property
    def _absent(self) -> set[str]:
        """The blobs that are not here yet. A server that cannot leave blobs out has sent them all."""
        lines = self._local("rev-list", "--objects", "--no-walk", "--missing=print", self._commit).split(
            b"\n"
        )
        return {line[1:].decode() for line in lines if line.startswith(b"?")}

    @cached_property
    def _objects(self) -> tuple[IO[bytes], IO[bytes]]:
        return self._resources.enter_context(self._git.conversation("cat-file", "--batch"))

    def _blob(self, blob: str) -> bytes:
        if blob in self._absent:
            batch = {blob, *[one for one in self._changed if one in self._absent][:BLOBS_A_REQUEST]}
            self._git.settings["fetch.negotiationAlgorithm"] = "noop"  # Or the commit would vouch for them.
            self._download("--stdin", "origin", stdin="\n".join(batch).encode())
            del self._git.settings["fetch.negotiationAlgorithm"]
            self._absent -= batch
        requests, answers = self._objects
        requests.write(f"{blob}\n".encode())
        requests.flush()
        header = answers.readline().split()
        if len(header) != 3:
            raise UnavailableError(f"{self._address.url} did not send a file that it lists. Try again.")
        size = int(header[2])
        if size > self._followed.settings.max_doc_mb * 2**20:
            del self._objects  # The rest of its answer is never read.
            check_size(size, self._followed.settings)
        return answers.read(size + 1)[:-1]

    def _date_of(self, path: str) -> str | None:
        """Return when the last change to a file reached the branch, downloading as much history as needed."""
        while path not in self._dates and (deeper := next(self._deeper, None)):
            if (self._folder / "shallow").exists():
                self._download(deeper, "origin", self._ref)
            self._dates = self._read_dates()
        return self._dates.get(path)

    def _read_dates(self) -> dict[str, str]:
        shallow = self._folder / "shallow"
        cut_off = shallow.read_bytes().split() if shallow.exists() else []  # These seem to add every file.
        options = (
            "-z",
            "--first-parent",
            "-m",
            "--root",
            "--no-renames",
            "--name-only",
            "--format=%x00%x00%H %cI",
        )
        folder = self._address.subdirectory
        log = self._local("log", *options, self._commit, "--", *[folder] * bool(folder))
        dates: dict[str, str] = {}
        for commit, date, names in re.findall(rb"\0\0([0-9a-f]{40}) ([^\0]+)\0\n?((?:[^\0]+\0)*)", log):
            for name in names.split(b"\0") if commit not in cut_off else ():
                dates.setdefault(_path(name), date.decode())
        return dates


def _path(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def _ssh_host(alias: str, seconds: float) -> str:
    """Return the host that the user's SSH configuration gives for a name."""
    with suppress(OSError, subprocess.SubprocessError):
        command = [shutil.which("ssh") or "ssh", "-G", "--", alias]
        said = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds, check=True
        )
        if found := re.search(rb"^hostname (\S+)", said.stdout, re.MULTILINE):
            return found[1].decode()
    return alias
