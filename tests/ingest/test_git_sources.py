"""Repositories as sources."""

import base64
import os
import subprocess
import tempfile
from contextlib import closing
from unittest.mock import Mock

import pytest
from support.folders import ids, open_book, traces, write
from support.places import GitPlace
from support.site import Site
from support.source_contract import FilesContract
from typer.testing import CliRunner

from sourcebook.backends.store import sources
from sourcebook.errors import FetchError, InvalidArgumentError
from sourcebook.ingest import addresses
from sourcebook.ingest.connectors.git_address import parse_git_url
from sourcebook.ingest.connectors.git_command import scratch_folder
from sourcebook.interfaces.cli import app
from sourcebook.interfaces.mcp.core import in_words
from sourcebook.interfaces.mcp.core.results import passage_of
from sourcebook.interfaces.tenants.access_control import LOCAL
from sourcebook.interfaces.tenants.host import Host

REFERENCES = "/info/refs?service=git-upload-pack"

pytestmark = pytest.mark.usefixtures("read_here")


@pytest.fixture(autouse=True)
def user_config(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("no_proxy", "*")
    return tmp_path / "gitconfig"


@pytest.fixture
def place(tmp_path):
    return GitPlace(tmp_path / "team" / "handbook")


class TestRepository(FilesContract):
    pass


def test_a_subdirectory_obeys_the_ignore_files_above_it_but_not_gits(book, place):
    place.commit(dict.fromkeys(["a/guide/open.md", "a/guide/pay.md", "a/guide/hr/b.md"], "alpha"))
    place.commit({".sourcebookignore": "pay.md", "a/.sourcebookignore": "guide/hr/", ".gitignore": "*.md"})
    assert book.add(f"{place.url}#subdirectory=a/guide").added == ["guide/open.md"]
    assert book.add(f"{place.url}#subdirectory=a/guide/hr").added == ["hr/b.md"]


def test_the_address_that_a_forge_offers_for_cloning_gets_its_spelling(book):
    with pytest.raises(InvalidArgumentError, match=r"git\+ssh://git@docs\.invalid/team/a\.git"):
        book.add("git@docs.invalid:team/a.git")


def test_a_renamed_credentials_file_stays_hidden(book, place, store):
    place.commit({"secrets.yaml": "door: zqxjvk"})
    book.add(place.url)
    place.git("mv", "secrets.yaml", "notes.yaml")
    place.commit()
    assert (book.sync().added, traces(store, "zqxjvk")) == (["handbook/notes.yaml"], [])


def test_what_a_killed_run_downloaded_is_deleted_by_the_next(book, place, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(write(tmp_path / "tmp", {"sourcebook-git-left/HEAD": ""})))
    place.commit({"a.md": "alpha"})
    with scratch_folder() as in_use:
        write(in_use, {"HEAD": ""})
        book.add(place.url)
        assert list((tmp_path / "tmp").glob("sourcebook-git-*")) == [in_use]


def test_a_citation_links_to_the_line_at_the_commit_that_was_read(book, place, user_config):
    user_config.write_text(
        f'[url "{place.folder.parent.as_uri()}/"]\ninsteadOf = https://github.test/team/\n'
    )
    place.git("switch", "--quiet", "--create", "release/1")
    place.commit(
        {"guide/on call.md": "# Rota\n\nThe pager rotates on Monday.", "other.md": "zeta"},
        "2020-01-02T03:04:05+01:00",
    )
    for _ in range(2):
        first = place.commit({"guide/b.md": "beta"})
    assert book.add("git+https://github.test/team/handbook@release/1#subdirectory=guide").added == [
        "guide/b.md",
        "guide/on call.md",
    ]
    second = place.commit({"guide/b.md": "\n\nbeta two"}, "2026-01-01T00:00:00+01:00")
    assert book.sync().updated == ["guide/b.md"]
    book.reindex()
    hits = [book.search(word, mode="lexical").items[0] for word in ("pager", "beta")]
    assert [hit.link.removeprefix("https://github.test/team/handbook/blob/") for hit in hits] == [
        f"{first}/guide/on%20call.md?plain=1#L{hits[0].location.line}",
        f"{second}/guide/b.md?plain=1#L3",
    ]
    with book.services.corpus.read() as view:
        dates = [one.properties["modified"] for _, one in sorted(sources.under(view, "").items())]
    assert dates == ["2026-01-01T00:00:00+01:00", "2020-01-02T03:04:05+01:00"]


@pytest.mark.parametrize(
    ("url", "link"),
    [
        ("git+ssh://git@gitlab.test:2222/a/b/c.git", "https://gitlab.test/a/b/c/-/blob/1/x.md?plain=1 #L"),
        ("git+https://ann:pw@bitbucket.test/a/b@v1", "https://bitbucket.test/a/b/src/1/x.md #lines-"),
        (
            "git+https://code.test/a/b#forge=gitea",
            "https://code.test/a/b/src/commit/1/x.md?display=source #L",
        ),
    ],
)
def test_each_forge_has_its_own_addresses(url, link):
    assert parse_git_url(parse_git_url(url).url).link("1", "x.md") == link


@pytest.mark.parametrize(
    "url",
    [
        "git+ext::true",
        "git+ssh://-oOption=x/a",
        "git+ssh://-oOption@docs.test/a",
        "git+file:///a@--upload-pack=true",
        "git+file:///a@main:refs/heads/x",
        "git+file:///a#subdirectory=../b",
        "git+https://ann:zqxjvk@docs.test/a?token=zqxjvk",
        "git+https://ann:zqx/jvk@docs.test/a",
    ],
)
def test_an_address_is_never_an_option_or_a_command(url):
    with pytest.raises(InvalidArgumentError) as caught:
        parse_git_url(url)
    assert "zqx" not in str(caught.value)


def test_links_pointers_and_hooks_do_nothing_and_the_path_is_hidden(book, place, tmp_path, user_config):
    (hook := tmp_path / "reference-transaction").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    hook.chmod(0o755)
    user_config.write_text(f"[core]\nhooksPath = {tmp_path}\n")
    (place.folder / "link.md").symlink_to(hook)
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    commit = place.commit({"a.md": "alpha", "big.txt": pointer, ".hidden/b.md": "beta"})
    place.git("tag", "--annotate", "--message=One", "v1")
    report = book.add(f"{place.url}@v1")
    assert (ids(book), len(report.skipped), "LFS" in report.failed[0].reason) == (["handbook/a.md"], 2, True)
    assert book.sync().failed == [] and not (tmp_path / "ran").exists()
    assert book.search("alpha").items[0].link == f"{place.url}@{commit}#path=/a.md&line=1"
    with closing(Host(book, embed=False, jobs=False)) as host:
        for step in (lambda: None, place.go_down):
            step(), book.sync()
            tenant = host.tenant(LOCAL)
            assert str(tmp_path) not in repr(
                [tenant.sources(), tenant.search("alpha"), tenant.inventory.entries()]
            )


def serve_repository(site, place, password):
    """Put git's own HTTP server behind the site, for one password."""

    def answer(handler):
        if (
            handler.headers["Authorization"]
            != f"Basic {base64.b64encode(f'ann:{password}'.encode()).decode()}"
        ):
            handler.send_response(401)
            handler.send_header("WWW-Authenticate", "Basic")
            handler.send_header("Content-Length", "0")
            return handler.end_headers()
        path, _, query = handler.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(place.folder.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": handler.headers.get("Git-Protocol", ""),
            "CONTENT_TYPE": handler.headers.get("Content-Type", ""),
            "REQUEST_METHOD": handler.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        reply = subprocess.run(["git", "http-backend"], input=body, env=variables, capture_output=True)
        length = len(reply.stdout.partition(b"\r\n\r\n")[2])
        handler.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n" % length + reply.stdout)

    site.routes |= dict.fromkeys([f"/handbook{REFERENCES}", "/handbook/git-upload-pack"], answer)
    return "git+" + site.url("/handbook")


def test_credentials_are_used_over_https_and_kept_nowhere(store, place, secure_site, user_config):
    place.commit({"a.md": "alpha"})
    url = serve_repository(secure_site, place, "zqxjvk")
    with open_book(store, allow_private_urls=True) as book:
        assert book.add(url.replace("//", "//ann:zqxjvk@")).added == ["handbook/a.md"]
        assert "credential helper" in book.sync().failed[0].reason
        user_config.write_text(
            "[credential]\nhelper = \"!printf 'username=ann\\\\npassword=zqxjvk\\\\n' #\"\n"
        )
        place.commit({"a.md": "beta"})
        assert (book.sync().updated, book.sources()[0].source) == (["handbook/a.md"], url)
    assert traces(store, "zqxjvk") == []


def test_credentials_do_not_follow_a_redirect(store, site):
    with Site() as other, open_book(store, allow_private_urls=True) as book:
        for name in ("a", "a.git"):
            site.redirect(f"/{name}{REFERENCES}", other.url(f"/a{REFERENCES}"))
        with pytest.raises(FetchError, match="redirects"):
            book.add("git+" + site.url("/a", "ann:x@127.0.0.1"))
    assert (len(site.requests), other.requests) == (2, [])


def test_an_agent_and_the_terminal_are_given_the_link(book, place, store, tmp_path):
    commit = place.commit({"a.md": "# Pumps\n\nPrime the pump first."})
    book.add(place.url, embed=False)
    link = f"{place.url}@{commit}#path=/a.md&line="
    assert (
        link in CliRunner().invoke(app, ["search", "pump", "--mode", "lexical", "--store", str(store)]).stdout
    )
    hit = book.search("pump", mode="lexical").items[0]
    assert link in in_words.of_search({"results": [passage_of(Mock(), hit)], "incomplete": False, "gaps": []})


def test_git_connects_only_to_an_address_that_was_checked(book, place, secure_site, monkeypatch):
    monkeypatch.setattr(addresses, "system_resolver", lambda _: ["127.0.0.1"])
    monkeypatch.setenv("GIT_SSH_COMMAND", "false")
    place.commit({"a.md": "alpha"})
    url = serve_repository(secure_site, place, "x").replace("//", "//ann:x@")
    for private in (url, "git+ssh://git@docs.test/a"):
        with pytest.raises(FetchError, match="SOURCEBOOK_ALLOW_PRIVATE_URLS"):
            book.add(private)
    assert secure_site.requests == book.sources() == []
    monkeypatch.setattr(addresses, "is_public", lambda _: True)
    assert book.add(url.replace("127.0.0.1", "docs.test")).added == ["handbook/a.md"]


def test_ssh_is_the_users_own_and_cannot_hang(store, place, monkeypatch):
    place.commit({"a.md": "alpha"})
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    monkeypatch.setenv("GIT_SSH_COMMAND", 'run() { sh -c "git ${2#git-}"; }; run')
    url = f"git+ssh://git@docs.test{place.folder}"
    with open_book(store, allow_private_urls=True) as book:
        assert book.add(url).added == ["handbook/a.md"]
    monkeypatch.setenv("GIT_SSH_COMMAND", "sleep 60 #")
    with open_book(store, allow_private_urls=True, fetch_timeout=0.5) as book:
        assert "did not answer" in book.sync().failed[0].reason
