"""A namespace's quota, on every path by which it can grow."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from support.server import failure

from sourcebook import Sourcebook
from sourcebook.backends.store import quota
from sourcebook.errors import InvalidArgumentError, QuotaError
from sourcebook.interfaces.tenants.host import Host
from sourcebook.settings import load_settings

PAGE = "The pump is serviced each spring. " * 300


def opened(folder, **settings):
    return Sourcebook(folder / "store", settings=load_settings(**settings))


def test_a_refusal_names_the_use_the_limit_and_the_fix_and_changes_nothing(tmp_path):
    with opened(tmp_path, quota_mb=0.1) as book:
        book.put("a", PAGE)
        before = book.stats()
        with pytest.raises(QuotaError, match=r"uses \d+ KB of its quota of 103 KB.*Delete.*QUOTA_MB"):
            book.put_many([{"doc_id": "b", "text": "It would fit."}, {"doc_id": "a", "text": PAGE * 5}])
        assert (book.get("a").revision, book.get("b").found) == (1, False)
        assert book.stats().used_bytes == before.used_bytes < before.quota_bytes == 104_857
        with pytest.raises(QuotaError):
            book.scope("session", session_id="s").put("a", PAGE * 2)
        book.namespace("other").put("a", PAGE * 2)


def test_over_its_quota_a_namespace_can_shrink_to_nothing(tmp_path):
    with opened(tmp_path) as book:
        book.put("a", PAGE)
        book.vectors.set("v", [1.0] * 300)
        book.vectors.set_passages("index", "model", "a", 1, {0: [1.0] * 300, 1: [2.0] * 300})
    with opened(tmp_path, quota_mb=100, namespace_quotas_mb="acme=5, default=0.001") as book:
        assert [gap.source for gap in book.doctor().notes if gap.kind == "near_quota"] == ["default"]
        for grow in (
            lambda: book.vectors.set("w", [1.0] * 300),
            lambda: book.vectors.set_passages("index", "model", "a", 1, {2: [1.0] * 300}),
            lambda: book.snapshot("state", "The pump runs."),
        ):
            with pytest.raises(QuotaError):
                grow()
        book.vectors.set("v", [2.0] * 300)
        book.put("a", PAGE[:2000])
        assert book.delete("a") and book.vectors.delete("v")
        assert book.stats().used_bytes == 0


def test_a_file_that_does_not_fit_fails_alone_and_is_read_once_there_is_room(tmp_path):
    (docs := tmp_path / "docs").mkdir()
    (docs / "large.md").write_text(PAGE * 3)
    (docs / "small.md").write_text("The valve is red.")
    with opened(tmp_path, quota_mb=0.05) as book:
        report = book.add(docs, embed=False)
        assert (report.added, [one.code for one in report.failed]) == (["docs/small.md"], ["quota_exceeded"])
    with opened(tmp_path) as book:
        assert book.sync(embed=False).added == ["docs/large.md"]


def test_a_file_that_fits_only_once_survives_a_rename(tmp_path):
    (docs := tmp_path / "docs").mkdir()
    (docs / "old.md").write_text(PAGE)
    with opened(tmp_path, quota_mb=0.06) as book:
        book.add(docs, embed=False)
        book.update("docs/old.md", title="Pumps")
        assert 2 * book.stats().used_bytes > book.stats().quota_bytes
        (docs / "old.md").rename(docs / "new.md")
        report = book.sync(embed=False)
        assert (report.added, report.removed, report.failed) == (["docs/new.md"], ["docs/old.md"], [])
        assert book.get("docs/new.md").title == "Pumps"
        assert book.search("pump", mode="lexical").gaps == []


def test_writers_side_by_side_cannot_pass_it(tmp_path):
    def fill(number):
        with opened(tmp_path, quota_mb=0.1) as book, suppress(QuotaError):
            book.put(f"doc-{number}", PAGE)

    with opened(tmp_path) as book, ThreadPoolExecutor(6) as pool:
        list(pool.map(fill, range(6)))
        assert book.stats().documents == 2


def test_the_default_binds_token_holders_and_not_the_operator(tmp_path, monkeypatch):
    monkeypatch.setattr(quota, "TOKEN_QUOTA_MB", 0.01)
    with opened(tmp_path) as operator, opened(tmp_path) as served:
        secrets = [operator.tokens.create("default", prefixes=prefixes) for prefixes in ((), ["hr"])]
        operator.put("a", PAGE)
        with closing(Host(served, embed=False, jobs=False)) as host:
            whole, limited = (host.tenant(host.authenticate(secret)) for secret in secrets)
            with pytest.raises(QuotaError, match="uses"):
                whole.jobs.start_upload("a.md", io.BytesIO(b"A note."), embed=False, passwords=[])
            with pytest.raises(QuotaError, match="has no room in its quota"):
                limited.put_many([{"doc_id": "hr/a", "text": "A note."}])
            assert limited.stats().used_bytes is None


def test_over_http_and_mcp(server):
    caller = server.tenant("small")
    assert failure(caller.post("put", doc_id="a", text=PAGE)) == (507, "quota_exceeded")
    refusal = caller.tool("add_document", source="a.md", text=PAGE)
    assert refusal["isError"] and "quota of 11 KB" in refusal["content"][0]["text"]


@pytest.mark.parametrize("given", ["acme", "acme=-1", "acme=much"])
def test_a_wrong_list_of_quotas_is_refused(given):
    with pytest.raises(InvalidArgumentError, match="namespace_quotas_mb"):
        load_settings(namespace_quotas_mb=given)
