"""Buckets as sources, against rclone's S3 server, and with the catalog on PostgreSQL too."""

import os
import shlex
import subprocess
from pathlib import Path

import httpx
import pytest
from support.backends import Service, free_ports, prefix
from support.folders import ids, open_book, traces, write
from support.places import FolderPlace, GitPlace, SitePlace
from support.site import site  # noqa: F401
from support.source_contract import Contract, FilesContract

from sourcebook.errors import FetchError, InvalidArgumentError

KEY, SECRET = "zqxjvkid", "zqxjvksecret"


class S3(Service):
    user = {}  # noqa: RUF012

    def __init__(self, *options):
        self.make_folder()
        [port] = free_ports(1)
        self.url = f"http://127.0.0.1:{port}"
        program = prefix() / "bin" / "rclone"
        super().__init__(
            [program, "serve", "s3", ".", f"--addr=127.0.0.1:{port}", "--dir-cache-time=0", *options]
        )

    def probe(self):
        httpx.get(self.url, trust_env=False)


class BucketPlace(FolderPlace):
    def __init__(self, server):
        super().__init__(server.folder / "team" / "docs")
        self.url, self.go_down, self.come_back = "s3://team/docs", server.kill, server.start


@pytest.fixture(autouse=True)
def _only_the_tests_own_account(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "AZURE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def server(monkeypatch):
    with S3(f"--auth-key={KEY},{SECRET}") as running:
        monkeypatch.setenv("AWS_ENDPOINT_URL", running.url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        yield running


class TestBucket(FilesContract):
    @pytest.fixture
    def place(self, server):
        return BucketPlace(server)


class TestOnPostgres(Contract):
    @pytest.fixture(params=["repository", "site"])
    def place(self, request, postgres, tmp_path, monkeypatch, site):  # noqa: F811
        monkeypatch.setenv("SOURCEBOOK_DATABASE_URL", postgres.new_database())
        return SitePlace(site) if request.param == "site" else GitPlace(tmp_path / "docs")


def test_a_profile_gives_the_credentials_which_are_kept_nowhere(server, tmp_path, monkeypatch):
    write(
        server.folder / "team", {"docs/a b#1.md": "alpha", "docs/.x/b.md": "beta", "docs-old/c.md": "gamma"}
    )
    for name in ("AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_PROFILE", "work")
    keys = f"[work]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}"
    write(tmp_path, {"config": f"[profile work]\nendpoint_url = {server.url}", "credentials": keys})
    with open_book(tmp_path / "store", allow_private_urls=True) as book:
        assert book.add(["s3://team/docs/", "s3://team/docs-old/c.md"]).failed == []
        assert ids(book) == ["c.md", "docs/a b#1.md"]
        write(tmp_path, {"credentials": keys + "wrong"})
        report = book.sync()
        assert "refused the credentials" in report.failed[0].reason and len(ids(book)) == 2
        with pytest.raises(InvalidArgumentError) as caught:
            book.add(f"s3://{KEY}:{SECRET}@team/docs")
    assert traces(tmp_path / "store", "zqxjvk") == [] and "zqxjvk" not in f"{report}{caught.value}"


def test_the_manuals_rclone_commands_fill_a_folder(tmp_path):
    """Local folders stand in for the three services."""
    manual = (Path(__file__).parents[2] / "docs" / "sources.md").read_text("utf-8")
    commands = [shlex.split(line) for line in manual.splitlines() if line.startswith("rclone sync ")]
    remotes = dict(command[2].split(":") for command in commands)
    config = "".join(f"[{name}]\ntype = local\n" for name in remotes)
    write(tmp_path, {"rclone.conf": config} | {f"{folder}/a.txt": "alpha" for folder in remotes.values()})
    for _, *arguments in commands:
        subprocess.run(
            [prefix() / "bin" / "rclone", "--config=rclone.conf", *arguments], cwd=tmp_path, check=True
        )
    with open_book(tmp_path / "store") as book:
        added = book.add(tmp_path / "FOLDER").added
    assert added == [f"FOLDER/{name}/a.txt" for name in ("drive", "dropbox", "sharepoint")]


@pytest.mark.parametrize(
    ("scheme", "endpoint"),
    [("s3", "AWS_ENDPOINT_URL"), ("gs", "GOOGLE_BASE_URL"), ("az", "AZURE_STORAGE_ENDPOINT")],
)
def test_an_endpoint_is_checked_and_then_asked(tmp_path, monkeypatch, site, scheme, endpoint):  # noqa: F811
    # Unsigned, so that no credentials are looked for.
    given = {
        "GOOGLE_SKIP_SIGNATURE": "true",
        "AZURE_SKIP_SIGNATURE": "true",
        "AZURE_STORAGE_ACCOUNT_NAME": "test",
    }
    for name, value in (given | {endpoint: site.url("")}).items():
        monkeypatch.setenv(name, value)
    with (
        open_book(tmp_path / "store") as book,
        pytest.raises(FetchError, match="SOURCEBOOK_ALLOW_PRIVATE_URLS"),
    ):
        book.add(f"{scheme}://team/docs")
    assert site.requests == []
    with (
        open_book(tmp_path / "store", allow_private_urls=True) as book,
        pytest.raises(FetchError, match="no such bucket"),
    ):
        book.add(f"{scheme}://team/docs")
    assert "prefix=docs" in site.paths[0]
