"""An index server that is away, busy or wiped costs time, or gives an error. It never causes a quiet miss."""

import socket
import sys
from contextlib import ExitStack, closing
from itertools import product
from random import Random
from string import ascii_lowercase

import httpx
import pytest
from opensearchpy import Transport, TransportError, Urllib3HttpConnection
from support.corpora import WORDS, document, put_all, ranking
from support.embedders import Hashing
from support.folders import kinds
from support.index_contract import positions
from support.processes import run

from sourcebook import Sourcebook
from sourcebook.backends.store import corpus
from sourcebook.backends.store.indexes import opensearch_cluster
from sourcebook.backends.store.indexes.remote import RemoteIndex
from sourcebook.core.sanitizer import Sanitizer
from sourcebook.errors import IndexUnavailableError, InvalidArgumentError
from sourcebook.settings import load_settings

DOCUMENTS = [document(Random(number), number) for number in range(30)]
QUERY = " ".join(WORDS[3:40:9])


@pytest.fixture(autouse=True)
def _small_and_impatient(monkeypatch):
    monkeypatch.setattr(corpus, "INDEX_FROM_CHUNKS", 100)
    monkeypatch.setattr(corpus, "MAX_LAG", 30)
    monkeypatch.setattr(opensearch_cluster, "_WRITE_PAUSES", (0.05,) * 6)


@pytest.fixture
def open_book(tmp_path):
    with ExitStack() as books:
        yield lambda folder="store", **settings: books.enter_context(
            Sourcebook(tmp_path / folder, settings=load_settings(**settings), embedder=Hashing())
        )


@pytest.fixture
def dead_url():
    """A port that is ours, and where nothing listens."""
    with closing(socket.socket()) as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://user:hunter2@127.0.0.1:{held.getsockname()[1]}"


def filled(book):
    put_all(book, DOCUMENTS)
    book.embed()
    return book


def outcome(book, mode="lexical", query=QUERY):
    result = book.search(query, mode=mode)
    return ranking(result), kinds(result.gaps)


def truth(book, mode="lexical", query=QUERY):
    """With every passage scored from the catalog."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(corpus, "INDEX_FROM_CHUNKS", 10**9)
        patch.setattr(corpus, "fitting", lambda *_: None)
        return ranking(book.search(query, mode=mode))


def index_of(book):
    return f"/sourcebook-{book.services.corpus.database.identity}-v1"


def test_corpora_share_one_sharded_replicated_index_and_small_ones_stay_out(open_book, opensearch):
    book = open_book(opensearch_url=opensearch.url, opensearch_shards=3)
    small = book.collection("small")
    small.put("a", "red fox")
    for handle in (filled(book), filled(book.namespace("other")), small):
        handle.embed()
    assert (positions(small), small.search("fox").citations()) == ([], ["a#0"])
    [index] = opensearch.request("GET", f"/_cat/indices{index_of(book)[:-3]}*?format=json")
    assert (index["pri"], index["rep"]) == ("3", "1")
    assert opensearch.request("GET", f"{index_of(book)}/_count?q=_exists_:document")["count"] == 600


def test_a_query_may_have_hundreds_of_terms(open_book, opensearch):
    words = ["".join(letters) for letters in product(ascii_lowercase, repeat=2)] + WORDS
    book = open_book(opensearch_url=opensearch.url)
    book.put("long", chunks=[" ".join(words[start::40]) for start in range(40)])
    filled(book)
    assert outcome(book, query=" ".join(words)) == (truth(book, query=" ".join(words)), [])


def test_each_replica_keeps_its_own_keyword_index_from_the_log(open_book, database_url):
    first, second = (open_book(name, database_url=database_url) for name in "ab")
    assert outcome(filled(first)) == outcome(second)
    assert list(second.path.glob("index/*/keywords/current.json"))
    first.delete(first.search(QUERY, mode="lexical").items[0].doc_id)
    first.put("new", QUERY)
    assert outcome(second) == (truth(first), [])
    assert second.search(QUERY).items[0].doc_id == "new"


@pytest.mark.parametrize(("name", "mode"), [("opensearch", "lexical"), ("chroma", "semantic")])
def test_an_unreachable_server_is_a_gap_or_an_error(open_book, dead_url, request, monkeypatch, name, mode):
    book = filled(open_book(**{f"{name}_url": request.getfixturevalue(name).url}))
    cut_off = open_book(**{f"{name}_url": dead_url})
    [gap] = cut_off.add_bytes("new.txt", QUERY.encode()).gaps
    assert (gap.kind, "hunter2" in gap.message) == ("index_unavailable", False)
    assert outcome(cut_off, mode) == (truth(book, mode), ["index_unavailable"])
    assert "127.0.0.1" not in str(
        Sanitizer(cut_off.services.corpus).search_result(cut_off.search(QUERY, mode=mode))
    )
    assert "index_unavailable" in kinds(cut_off.services.corpus.index_faults())
    monkeypatch.setattr(corpus, "MAX_UNINDEXED", 200)
    with pytest.raises(IndexUnavailableError, match=f"SOURCEBOOK_{name.upper()}_URL"):
        cut_off.search(QUERY, mode=mode)
    if name == "chroma":
        assert outcome(cut_off, "hybrid") == (truth(book), ["index_unavailable"])
    assert book.search(QUERY, mode=mode).items[0].doc_id == "new.txt"


@pytest.mark.parametrize("name", ["opensearch", "chroma"])
def test_a_corpus_too_small_for_an_index_still_says_that_its_server_is_down(open_book, dead_url, name):
    book = open_book(**{f"{name}_url": dead_url})
    report, result = book.add_bytes("a.txt", b"red fox"), book.search("fox")
    assert result.citations() == ["a.txt#0"]
    assert kinds(report.gaps) == kinds(result.gaps) == ["index_unavailable"]


def test_a_store_may_be_opened_with_and_without_its_servers_in_turn(open_book, opensearch, chroma):
    local, served = filled(open_book()), open_book(opensearch_url=opensearch.url, chroma_url=chroma.url)
    assert outcome(served, "hybrid") == outcome(local, "hybrid")
    local.remove(local.search(QUERY).items[0].doc_id)
    assert outcome(served, "hybrid") == outcome(local, "hybrid")
    assert len(list(local.path.glob("index/*/*/*/"))) == 2
    served.remove(local.search(QUERY).items[0].doc_id)
    assert not list(local.path.glob("index/*/*/*/")), "They would still hold what was removed."
    assert outcome(served, "hybrid") == outcome(local, "hybrid")


@pytest.mark.parametrize("name", ["opensearch", "chroma"])
@pytest.mark.parametrize(
    "url", ["search:9200", "http://hunter2@search", "http://user:hunter2/x@search", "http://search:hunter2"]
)
def test_a_malformed_url_is_explained_without_being_quoted(open_book, name, url):
    with pytest.raises(InvalidArgumentError, match=f"SOURCEBOOK_{name.upper()}_URL must") as raised:
        filled(open_book(**{f"{name}_url": url}))
    assert "hunter2" not in str(raised.value)


def test_what_a_busy_cluster_refuses_is_sent_again(open_book, opensearch, monkeypatch):
    send, bulks = Transport.perform_request, []

    def busy(transport, method, path, body, **options):
        """Refuses the first bulk request whole, and the second half of each of the next two."""
        if "_bulk" not in path:
            return send(transport, method, path, body=body, **options)
        lines = body.splitlines(keepends=True)
        bulks.append(len(lines) // 2)
        if len(bulks) == 1:
            raise TransportError(429, "rejected_execution_exception", {})
        refused = bulks[-1] // 2 if len(bulks) <= 3 else 0
        answer = send(transport, method, path, body="".join(lines[: len(lines) - 2 * refused]), **options)
        return {"items": answer["items"] + [{"index": {"status": 429, "error": {"type": "busy"}}}] * refused}

    monkeypatch.setattr(Transport, "perform_request", busy)
    book = filled(open_book(opensearch_url=opensearch.url))
    assert outcome(book) == (truth(book), [])
    assert bulks == [300, 300, 150, 75, 1]


def test_long_passages_are_sent_in_requests_of_bounded_size(open_book, opensearch, monkeypatch):
    send, sizes = Transport.perform_request, []

    def measured(transport, method, path, body, **options):
        if "_bulk" in path:
            sizes.append(len(body.encode()))
        return send(transport, method, path, body=body, **options)

    monkeypatch.setattr(Transport, "perform_request", measured)
    monkeypatch.setattr(opensearch_cluster, "_BULK_BYTES", 20_000)
    book = filled(open_book(opensearch_url=opensearch.url))
    assert outcome(book) == (truth(book), [])
    assert max(sizes) <= 20_000 < sum(sizes)


@pytest.mark.parametrize("status", [413, 503])
def test_a_refusal_with_no_body_is_not_taken_for_success(open_book, dead_url, monkeypatch, status):
    monkeypatch.setattr(
        Urllib3HttpConnection, "perform_request", lambda node, *_, **__: node._raise_error(status, "")
    )
    [gap] = open_book(opensearch_url=dead_url).add_bytes("a.txt", b"red fox").gaps
    assert (gap.kind, str(status) in gap.message) == ("index_unavailable", True)


def test_a_cluster_that_refuses_writes_is_searched_as_far_as_it_came(open_book, opensearch, monkeypatch):
    book = filled(open_book(opensearch_url=opensearch.url))
    # What a full disk brings about. Every write is then answered with 429.
    opensearch.request("PUT", f"{index_of(book)}/_settings", {"index.blocks.read_only_allow_delete": True})
    put_all(book, (document(Random(0), number) for number in range(25, 35)))
    assert outcome(book) == (truth(book), ["index_unavailable"])
    monkeypatch.setattr(corpus, "MAX_UNINDEXED", 50)
    with pytest.raises(IndexUnavailableError, match="110 changes behind"):
        book.search(QUERY)
    opensearch.request("PUT", f"{index_of(book)}/_settings", {"index.blocks.read_only_allow_delete": None})
    book.embed()
    assert outcome(book) == (truth(book), [])


def test_a_feed_that_dies_before_its_watermark_leaves_nothing_wrong(open_book, opensearch, chroma):
    def die(*_):
        raise KeyboardInterrupt

    book = filled(open_book(opensearch_url=opensearch.url, chroma_url=chroma.url))
    for follower in book.services.corpus._followers(with_vectors=True):
        book.put(DOCUMENTS[0]["doc_id"], f"{QUERY} {follower.name}")
        book.search(QUERY)  # Embeds it.
        with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(RemoteIndex, "_advance", die)
            follower.update()
    book.delete(DOCUMENTS[0]["doc_id"])
    for _ in range(2):
        assert outcome(book) == (truth(book), [])
        assert DOCUMENTS[0]["doc_id"] not in {hit.doc_id for hit in book.search(QUERY, 200).items}
        book.embed()
    assert book.services.corpus.index_faults() == []


def assert_rebuilt(book, mode, before):
    """Searching alone has noticed the loss."""
    assert (outcome(book, mode)[1], positions(book) != before) == ([], True)
    assert book.services.corpus.index_faults() == []


@pytest.mark.parametrize("harm", ["DELETE ", "POST /_delete_by_query?refresh=true&q=document:3"])
def test_a_wiped_opensearch_index_is_rebuilt(open_book, opensearch, harm):
    book = filled(open_book(opensearch_url=opensearch.url))
    before, (method, path) = positions(book), harm.split(" ")
    opensearch.request(method, index_of(book) + path)
    assert outcome(book) == (truth(book), [])
    assert_rebuilt(book, "lexical", before)


def test_an_opensearch_index_that_was_rolled_back_is_rebuilt(open_book, opensearch):
    def clone(source, target, **body):
        opensearch.request("PUT", f"{source}/_block/write")
        body["settings"] = {"blocks.write": None}
        opensearch.request("POST", f"{source}/_clone{target}?wait_for_active_shards=all", body)
        opensearch.request("PUT", f"{source}/_settings", body["settings"])

    book = filled(open_book(opensearch_url=opensearch.url))
    index = index_of(book)
    clone(index, f"{index}-backup")
    book.put(DOCUMENTS[0]["doc_id"], chunks=[QUERY] * 10)  # The number of passages stays the same.
    book.embed()
    before = positions(book)
    opensearch.request("DELETE", index)
    clone(f"{index}-backup", index, aliases={index[1:-3]: {}})
    assert outcome(book) == (truth(book), [])
    assert_rebuilt(book, "lexical", before)


def test_a_wiped_chroma_collection_is_rebuilt(open_book, chroma):
    book = filled(open_book(chroma_url=chroma.url))
    before, name = positions(book), f"sourcebook-{book.services.corpus.database.identity}-1"
    collections = f"{chroma.url}/api/v2/tenants/default_tenant/databases/default_database/collections"
    httpx.delete(f"{collections}/{name}", trust_env=False).raise_for_status()
    assert_rebuilt(book, "semantic", before)


def test_a_wiped_pgvector_table_is_rebuilt(open_book, postgres, database_url, monkeypatch):
    def harm(statement):
        [(table,)] = postgres.execute(
            "SELECT tablename FROM pg_tables WHERE tablename ~ '^near'", database_url
        )
        postgres.execute(statement.format(table), database_url)

    book = filled(open_book(database_url=database_url))
    for statement in ("DROP TABLE {}", "TRUNCATE {}"):
        before = positions(book)
        harm(statement)
        assert_rebuilt(book, "semantic", before)
    harm("DELETE FROM {} WHERE document = 3")
    monkeypatch.setattr(book.models, "check", list)  # No model is needed here.
    assert kinds(book.doctor().problems) == ["damaged_index"]
    assert book.doctor(repair=True).repaired == ["damaged_index: vector index"]


@pytest.mark.parametrize(("version", "gaps"), [("0.8.0.google-3", []), ("0.7.4", ["index_unavailable"])])
def test_pgvectors_version_may_have_a_hosts_suffix(open_book, postgres, database_url, version, gaps):
    postgres.execute(
        f"CREATE EXTENSION vector; UPDATE pg_extension SET extversion = '{version}' WHERE extname = 'vector'",
        database_url,
    )
    assert kinds(open_book(database_url=database_url).add_bytes("a.txt", b"red fox").gaps) == gaps


WRITER = """
import sys
from support.embedders import Hashing
from sourcebook import Sourcebook
with Sourcebook(sys.argv[1], embedder=Hashing()) as book:
    book.put("new", sys.argv[2])
    book.embed()
"""


def test_processes_can_share_a_chroma_folder(open_book, tmp_path, monkeypatch):
    monkeypatch.setenv("CHROMADB_PATH", str(tmp_path / "chroma"))
    first, second = filled(open_book()), open_book()
    assert outcome(second, "semantic")[1] == []
    unfed = positions(first)
    assert run([sys.executable, "-c", WRITER, first.path, QUERY]).returncode == 0
    before = positions(first)
    assert before != unfed
    assert second.search(QUERY, mode="semantic").items[0].doc_id == "new"
    assert (positions(first), (tmp_path / "chroma" / "chroma.sqlite3").exists()) == (before, True)
