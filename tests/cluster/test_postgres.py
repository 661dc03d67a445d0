"""Where PostgreSQL differs from SQLite, the catalog must not."""

import io
import os
import random
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict

import pytest
from sqlalchemy import event
from support.embedders import Hashing
from support.folders import found, ids, write
from support.server import eventually

from sourcebook import ConflictError, Sourcebook, SourcebookError
from sourcebook.backends.store import schema
from sourcebook.backends.store.corpus import INDEX_FROM_CHUNKS
from sourcebook.errors import NotFoundError, StoreError
from sourcebook.interfaces.tenants.access_control import LOCAL
from sourcebook.interfaces.tenants.host import Host
from sourcebook.records import Where
from sourcebook.settings import load_settings


@pytest.fixture
def open_book(tmp_path, database_url):
    """Each book is a replica: it has a folder and connections of its own."""
    with ExitStack() as books:

        def opened(url=database_url, **options):
            folder, settings = tmp_path / os.urandom(4).hex(), load_settings(database_url=url)
            return books.enter_context(Sourcebook(folder, settings=settings, embedder=Hashing(), **options))

        yield opened


def incompressible(length, seed=0):
    draw = random.Random(seed)
    return "".join(chr(draw.randrange(0x20000, 0x2A000)) for _ in range(length))


def awkward_session(book):
    """Everything that a user sees of values that PostgreSQL dislikes."""
    long, head = incompressible(2048), incompressible(2040)
    book = book.namespace(long).scope("session", session_id=long).collection(long)
    ids = ["a", "B", "a b", "ab", "a-b", "é", "Z", "_", "10", "9", "%", "\\", long, head + "b", head + "A"]
    odd = "nul\0 one\1 two\1\2\1\1 slash\\u0000"
    for number, doc_id in enumerate(ids):
        metadata = {"doc_type": [odd, 1, "1", None][number % 4], odd: odd}
        book.put(doc_id, f"shared word{number} {odd}", odd, metadata)
    many = {f"key{number}": number for number in range(500)}
    book.put("wide", chunks=[{"text": "shared", "page": 2**31}], metadata=many | {"big": 2**70})
    book.add_bytes(long[:2000] + ".txt", b"shared upload", metadata={odd: odd})
    book.delete(head + "b")
    for key in (odd, odd + "\0", long * 3, long + ":" + odd):
        book.vectors.set(key, [1, 2], {odd: odd})
    book.search_log.record([], 1.0, long, None)
    with pytest.raises(NotFoundError):
        book.read(f"a#{2**40}")
    pages = [book.list(limit=4)]
    while pages[-1].next_cursor:
        pages.append(book.list(cursor=pages[-1].next_cursor, limit=4))
    searches = [{"filters": {odd: odd}}, {"filters": {"big": 2**70}}, {"doc_id": long}, {"mode": "lexical"}]
    searches += [{"where": Where(doc_type=kind)} for kind in (odd, "nul", "1", "other")]
    return {
        "pages": [[item.doc_id for item in page.items] for page in pages],
        "prefixes": [[item.doc_id for item in book.documents(prefix)] for prefix in ("a", "%", head)],
        "documents": [asdict(book.get(doc_id)) | {"ingested_at": None} for doc_id in (*ids, "wide")],
        "hits": [[(h.pin, h.score, h.text) for h in book.search("shared", 20, **s).items] for s in searches],
        "entries": [sorted(book.inventory.of(wanted)) for wanted in ([], [long, "a", head + "b"])],
        "memory": [book.vectors.search([1, 2], prefix=prefix) for prefix in ("", "nul\0", long)],
        "round": book.search_log.record([], 1.0, long, None),
        "stats": asdict(book.stats()) | {"disk_bytes": None},
    }


def test_long_names_nul_characters_order_and_large_numbers_are_as_on_sqlite(open_book):
    on_postgres, on_sqlite = awkward_session(open_book()), awkward_session(open_book(None))
    # A memory counts as it is stored, and PostgreSQL stores U+0000 and U+0001 as two characters.
    used = [one["stats"].pop("used_bytes") for one in (on_postgres, on_sqlite)]
    assert used[0] == pytest.approx(used[1], rel=0.01)
    assert on_postgres == on_sqlite
    assert type(on_postgres["stats"]["postings"]) is int


def test_names_are_looked_up_and_listed_through_an_index(open_book, postgres, database_url):
    book = open_book()
    for batch in range(20):
        book.put_many({"doc_id": f"{batch}-{number}", "text": "word"} for number in range(100))
    postgres.execute("ANALYZE", database_url)
    plans = []

    @event.listens_for(book.services.store.database._engine, "before_cursor_execute")
    def explain(_connection, cursor, statement, parameters, *_):
        if "FROM documents" in statement and "unread IS NOT NULL" not in statement:
            plans.append(str(cursor.execute(f"EXPLAIN {statement}", parameters).fetchall()))

    book.get("7-7", include_chunks=False), book.list("1", limit=5), book.inventory.of(["1-1", "2-2"])
    assert len(plans) >= 3 and all("documents_corpus_id_doc_id_key" in plan for plan in plans), plans


def test_the_migrations_build_the_columns_that_the_code_uses(open_book, postgres, database_url):
    open_book()
    columns = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'"
    built = {pair for pair in postgres.execute(columns, database_url) if pair[0] != "alembic_version"}
    assert built == {(table.name, c.name) for table in schema.metadata.tables.values() for c in table.c}


def test_one_of_many_racing_replicas_wins_each_compare_and_set(open_book):
    def count(book):
        won = 0
        for _ in range(15):
            seen = book.get("counter")
            with suppress(ConflictError):
                value = int(seen.chunks[0].text) if seen.found else 0
                book.put("counter", str(value + 1), expected_revision=seen.revision if seen.found else 0)
                won += 1
        return won

    books = [open_book() for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        won = sum(pool.map(count, books))
    assert (books[0].get("counter").chunks[0].text, books[0].get("counter").revision) == (str(won), won)


def test_corpora_that_share_vectors_and_originals_never_lose_or_leak_them(open_book, postgres, database_url):
    def churn(book):
        for _ in range(12):
            book.add_bytes("same.txt", b"The same text in every corpus.")
            assert book.original("same.txt") and book.search("text", mode="semantic").items
            book.delete("same.txt")

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(churn, [open_book(collection=name) for name in "abc"]))
    left = "SELECT (SELECT count(*) FROM vectors), (SELECT count(*) FROM originals)"
    assert postgres.execute(left, database_url) == [(0, 0)]


def test_a_reader_never_sees_a_change_or_chunk_appear_behind_one_it_has_seen(open_book):
    def write(name):
        book = open_book()
        for number in range(20):
            book.put(f"{name}{number}", chunks=["word"] * (1 + 30 * (name == "slow")))

    corpus, seq, seen = open_book().services.corpus, 0, []
    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(write, name) for name in ("slow", "a", "b")]
        while seq < 60 and not any(writer.done() and writer.exception() for writer in writers):
            with corpus.read() as view:
                seen += sorted(posting.id for posting in view.postings_since(seq))
                seq = view.seq
                assert len(seen) == view.chunk_count
    assert seq == 60 and seen == sorted(seen)


def test_a_restart_of_the_server_is_an_error_only_while_it_lasts(open_book, postgres):
    book = open_book()
    book.put("a", "acknowledged")
    postgres.restart()
    assert book.get("a").found
    postgres.kill()
    with pytest.raises(StoreError, match="server is running"):
        book.search("acknowledged")
    postgres.start()
    assert book.search("acknowledged").items


def test_commands_started_together_on_an_empty_database_make_one_store_and_no_file(database_url, tmp_path):
    variables = os.environ | {"SOURCEBOOK_DATABASE_URL": database_url.replace("postgresql:", "postgres:")}

    def run(*arguments):
        command = [sys.executable, "-m", "sourcebook", *arguments]
        return subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, text=True)

    with ThreadPoolExecutor(3) as pool:
        made = list(pool.map(lambda name: run("token", "create", name), ["one", "two", "three"]))
    assert [result.stderr for result in made] == [""] * 3
    assert run("token", "list").stdout.count("read-write") == 3
    assert not list(tmp_path.iterdir())


def test_a_database_that_is_empty_foreign_or_newer_is_left_alone(open_book, postgres, database_url):
    with pytest.raises(NotFoundError, match="no store at postgresql://"):
        open_book(create=False)
    postgres.execute("CREATE TABLE orders (id int)", database_url)
    with pytest.raises(StoreError, match="not a Sourcebook catalog"):
        open_book()
    postgres.execute("DROP TABLE orders", database_url)
    open_book()
    postgres.execute("UPDATE alembic_version SET version_num = '9999'", database_url)
    with pytest.raises(StoreError, match="newer Sourcebook"):
        open_book()


def test_usual_spellings_of_the_url_open_the_same_store(open_book, database_url):
    open_book().put("a", "red fox")
    rest = database_url.removeprefix("postgresql")
    for url in (f"postgres{rest}", f"postgresql+psycopg{rest}/", f" {database_url}?sslmode=disable\n"):
        assert open_book(url).get("a").found


def test_stores_can_have_a_schema_each_beside_other_tables(open_book, postgres, database_url, monkeypatch):
    monkeypatch.setattr("sourcebook.backends.store.corpus.INDEX_FROM_CHUNKS", 10)
    postgres.execute("CREATE TABLE orders (id int); CREATE SCHEMA a; CREATE SCHEMA b", database_url)
    for name in "ab":
        book = open_book(f"{database_url}?options=-csearch_path%3D{name}")
        book.put(name, chunks=[f"fox {number}" for number in range(400)])
        book.embed()
        result = book.search("fox 7", mode="semantic", top_k=1)
        assert (result.citations(), result.gaps, book.services.corpus.index_faults()) == (
            [f"{name}#7"],
            [],
            [],
        )


def test_a_user_who_may_not_create_pgvector_is_told_from_the_start(open_book, postgres, database_url):
    postgres.execute("CREATE ROLE plain LOGIN; GRANT ALL ON SCHEMA public TO plain", database_url)
    book = open_book(database_url.replace("sourcebook@", "plain@"))
    book.put("a", "red fox")
    result = book.search("fox")
    assert result.citations() == ["a#0"]
    for [gap] in (result.gaps, book.services.corpus.index_faults()):
        assert "CREATE EXTENSION vector" in gap.message
    postgres.execute("CREATE EXTENSION vector", database_url)
    assert book.services.corpus.index_faults() == []


def test_a_process_that_stalls_in_a_write_loses_it_and_holds_up_no_other(open_book, monkeypatch):
    stalled, other = open_book(), open_book()
    stalled.put("a", "red fox")

    def stall():
        with ExitStack() as write:
            with monkeypatch.context() as patch:
                patch.setattr("sourcebook.backends.store.database.STALL_SECONDS", 1)
                write.enter_context(stalled.services.corpus.write()).delete("a")
            other.put("b", "grey fox")

    with pytest.raises(StoreError, match="failed"):
        stall()
    assert [summary.doc_id for summary in stalled.documents()] == ["a", "b"]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://sourcebook:hunter2@{address}/absent",
        "postgresql://{address}/absent?password=hunter2",
        "postgresql://sourcebook:hunter2%zz@{address}/postgres",
        "postgresql://sourcebook:x@hunter2@{address}/postgres",
        "postgresql://sourcebook:hunter2/x@{address}/postgres",
        "mysql://sourcebook:hunter2@{address}/postgres",
    ],
)
def test_no_message_shows_the_password(open_book, postgres, url):
    with pytest.raises(SourcebookError, match="SOURCEBOOK_DATABASE_URL") as failure:
        open_book(url.format(address=f"127.0.0.1:{postgres.port}"))
    assert "hunter2" not in "".join(traceback.format_exception(failure.value))


def test_each_replica_keeps_its_own_keyword_index_and_sees_the_others_writes_at_once(open_book):
    one, other = open_book(), open_book()
    one.put("many", chunks=[f"passage{number}" for number in range(INDEX_FROM_CHUNKS + 1)])
    for writer, reader in ((one, other), (other, one)):
        assert reader.search("passage7", 1, mode="lexical").citations() == ["many#7"]
        assert list(reader.path.glob("index/*/keywords/current.json"))
        writer.put("new", "otter")
        assert reader.search("otter", mode="lexical").citations() == ["new#0"]
        writer.delete("new")
        assert reader.search("otter", mode="lexical").citations() == []


def test_a_removal_reaches_the_index_files_of_every_running_replica(open_book):
    one, other = open_book(), open_book()
    one.put("many", chunks=[f"passage{number}" for number in range(INDEX_FROM_CHUNKS + 1)])
    one.put("secret", "zyzzyva")
    assert other.search("zyzzyva", mode="lexical").citations() == ["secret#0"]
    [generation] = other.path.glob("index/*/keywords/*/")
    with closing(Host(other, jobs=False)):
        one.remove("secret")
        eventually(lambda: not generation.exists())
    assert other.search("passage7", 1, mode="lexical").citations() == ["many#7"]


def test_a_server_that_leaves_its_jobs_to_workers_needs_a_key_to_queue_a_password(open_book):
    with closing(Host(open_book(), jobs=False)) as host, pytest.raises(SourcebookError, match="JOB_KEY"):
        host.tenant(LOCAL).jobs.start_upload("a.txt", io.BytesIO(b"text"), embed=False, passwords=["hunter2"])


def test_removals_labels_and_redaction_of_followed_files_are_kept(open_book, tmp_path):
    book, files = open_book(), {"a.txt": "alpha", "b.txt": "beta", "cfg/c.cfg": "enable secret 5 zqxjvkwpfb"}
    docs = write(tmp_path / "docs", files)
    book.add(docs / "cfg", redact=True)
    book.add(docs)
    book.remove("docs/a.txt")
    book.update("docs/b.txt", title="Kept")
    (docs / "b.txt").unlink()
    (docs / "cfg").rename(docs / "devices")
    book.sync()
    write(docs, {"b.txt": "gamma"})
    assert (book.sync().added, book.get("docs/b.txt").title) == (["docs/b.txt"], "Kept")
    own = book.focus(docs / "devices")
    own.put("note", "Ours.")
    assert (ids(own), found(book, "zqxjvkwpfb")) == (["docs/devices/c.cfg", "note"], [])


def test_a_search_leaves_vectors_pending_rather_than_wait_for_a_writer(open_book):
    book = open_book()
    book.put_many([{"doc_id": "a", "text": "red fox"}, {"doc_id": "b", "text": "blue whale"}])
    with book.services.corpus.write():
        result = book.search("whale", doc_id="b")
    assert (result.citations(), [gap.kind for gap in result.gaps]) == (["b#0"], ["pending_vectors"])
    assert book.search("whale").gaps == []
