import asyncio
import io
import subprocess
import sys
import unicodedata

import pytest

from sourcebook.client import (
    Client,
    ConflictError,
    EmbeddingConfig,
    Knowledge,
    KnowledgeHit,
    KnowledgeSearchResult,
    chunk_text,
    extractive_answer,
    unretrieved_citations,
)
from sourcebook.errors import InvalidArgumentError, ServerError, UnauthorizedError

pytestmark = pytest.mark.anyio

REFUNDS = "Refunds are paid within 14 days. A refund carries no fees. Vouchers never expire."
BAGGAGE = "One bag is free. Fees apply to each further bag."


@pytest.fixture
async def policies(kb):
    await kb.put("policy:refunds", REFUNDS, title="Refund policy", metadata={"team": "billing"})
    await kb.put("policy:baggage", chunks=[{"text": BAGGAGE, "page": 4}], title="Baggage policy")
    return kb


async def test_a_search_names_its_terms_and_cites_its_hits(policies):
    result = await policies.search("refund fees")
    assert isinstance(result, KnowledgeSearchResult) and isinstance(result.items[0], KnowledgeHit)
    assert result.citations() == ["policy:refunds#0", "policy:baggage#0"]
    assert (result.terms, result.items[0].matched_terms) == (["refund", "fees"], ["fees", "refund"])
    assert [hit.reference() for hit in result.items] == [
        "Refund policy (policy:refunds#0)",
        "Baggage policy (policy:baggage#0, p. 4)",
    ]
    filtered = await policies.search("fees", filters={"team": "billing"})
    assert (filtered.total, filtered.scanned, filtered.corpus_chunks) == (1, 2, 2)
    assert (await policies.search("fees", doc_id="policy:baggage")).citations() == ["policy:baggage#0"]
    assert (await policies.search("refund fees", min_score=result.items[0].score)).items == result.items[:1]
    assert (await policies.search(" ?! ")).items == []


async def test_results_equal_the_librarys(policies, caller):
    assert await policies.search("bag fees") == caller.book.search("bag fees", mode="lexical", correct=False)
    assert await policies.get("policy:baggage") == caller.book.get("policy:baggage")
    assert await policies.list() == caller.book.list()


async def test_typos_are_repaired_only_when_asked(policies):
    assert (await policies.search("vouchrs")).items == []
    assert (await policies.search("vouchrs", correct=True)).citations() == ["policy:refunds#0"]


async def test_context_is_trimmed_only_between_passages(policies):
    result = await policies.search("refund fees")
    first = f"[1] Refund policy (policy:refunds#0)\n{REFUNDS}"
    whole = f"{first}\n\n[2] Baggage policy (policy:baggage#0, p. 4)\n{BAGGAGE}"
    assert result.context() == result.context(len(whole)) == whole
    assert result.context(len(whole) - 1) == first


async def test_an_extractive_answer_takes_the_widest_coverage_first(policies):
    result = await policies.search("Are there fees on a refund?")
    assert extractive_answer(result, 1) == "A refund carries no fees. [1]"
    assert extractive_answer(result).endswith("Fees apply to each further bag. [2]")
    assert extractive_answer(await policies.search("parking")) == ""


async def test_an_extractive_answer_leaves_out_list_markers(kb):
    await kb.put("steps", "1. Close the valve.\n2. Drain the valve body.\n- Log the valve number.")
    expected = "Close the valve. [1] Drain the valve body. [1] Log the valve number. [1]"
    assert extractive_answer(await kb.search("valve")) == expected


async def test_citations_that_were_not_retrieved_are_found(policies):
    await policies.put("my notes, C#.md", "Fees are reviewed yearly.")
    result = await policies.search("fees")
    assert unretrieved_citations("So [policy:refunds#0, my notes, C#.md#0] and [1][2, 3].", result) == []
    invented = "So [policy:refunds#01], (old-policy:refunds#0), [policy:pets#0] and [1, 9]."
    assert unretrieved_citations(invented, result) == [
        "policy:refunds#01",
        "old-policy:refunds#0",
        "policy:pets#0",
        "[9]",
    ]


async def test_revisions_guard_writes_and_deletes(kb):
    created = await kb.put("a", "one", expected_revision=0)
    assert (created.revision, created.chunks, created.created) == (1, 1, True)
    with pytest.raises(ConflictError) as conflict:
        await kb.put("a", "two", expected_revision=0)
    assert (conflict.value.doc_id, conflict.value.current_revision) == ("a", 1)
    assert (await kb.put("a", "two", expected_revision=1)).revision == 2
    with pytest.raises(ConflictError):
        await kb.delete("a", expected_revision=1)
    assert (await kb.get("a", include_chunks=False)).chunks == []
    assert [await kb.delete("a", expected_revision=2), await kb.delete("a")] == [True, False]
    assert (await kb.get("a")).found is False
    assert await kb.delete("a", expected_revision=2) is False


async def test_one_of_fifty_concurrent_writers_wins(kb):
    await kb.put("seat", "free")
    writes = (kb.put("seat", f"taken by {number}", expected_revision=1) for number in range(50))
    outcomes = await asyncio.gather(*writes, return_exceptions=True)
    [winner] = [number for number, outcome in enumerate(outcomes) if not isinstance(outcome, ConflictError)]
    stored = await kb.get("seat")
    assert (stored.revision, stored.chunks[0].text) == (2, f"taken by {winner}")


async def test_a_batch_is_all_or_nothing(kb):
    done = await kb.put_many([{"doc_id": "a", "text": "one"}, {"doc_id": "b", "chunks": ["x", "y"]}])
    assert (done.documents, done.chunks, [item.doc_id for item in done.items]) == (2, 3, ["a", "b"])
    with pytest.raises(ConflictError):
        await kb.put_many(
            [{"doc_id": "c", "text": "new"}, {"doc_id": "a", "text": "x", "expected_revision": 7}]
        )
    assert [(item.doc_id, item.revision) async for item in kb.documents(page_size=1)] == [("a", 1), ("b", 1)]


async def test_pages_joined_equal_one_search_ties_included(kb):
    texts = ["tied words", "tied words here too", "tied"]
    await kb.put_many({"doc_id": f"d{n * 7 % 30}", "chunks": [texts[n % 3]] * 2} for n in range(30))
    whole = (await kb.search("tied", top_k=100)).items
    assert len(whole) == 60 and len({hit.score for hit in whole}) == 3
    assert [hit async for hit in kb.search_all("tied", page_size=7)] == whole
    assert [hit async for hit in kb.search_all("tied", page_size=7, max_results=10)] == whole[:10]


async def test_a_prefix_is_literal_in_list_and_delete(kb):
    await kb.put_many({"doc_id": name, "text": "x"} for name in ("a_1", "a_2", "ab", "A_3", "a%"))
    assert [item.doc_id async for item in kb.documents(prefix="a_")] == ["a_1", "a_2"]
    assert await kb.delete_prefix("a_") == 2
    assert ((await kb.stats()).documents, (await kb.search("x")).total) == (3, 3)


async def test_text_and_queries_become_nfc_unless_told_not_to(client):
    typed = unicodedata.normalize("NFD", "Café crème")
    await client.knowledge.put("a", typed, title=typed)
    await client.knowledge.put("b", chunks=[typed])
    await Knowledge(lambda: client, normalize=False).put("c", typed)
    hits = (await client.knowledge.search(typed)).items
    assert {hit.doc_id: hit.text for hit in hits} == {"a": "Café crème", "b": "Café crème", "c": typed}


async def test_chunk_text_previews_the_servers_split(kb):
    text = "\n\n".join(f"Paragraph {n} opens here. It has a second sentence." for n in range(40))
    await kb.put("a", text, chunk_size=150, chunk_overlap=30)
    assert [chunk.text for chunk in (await kb.get("a")).chunks] == chunk_text(text, 150, 30)


async def test_a_pin_resolves_after_an_edit(kb):
    await kb.put("a", chunks=["kept"])
    [hit] = (await kb.search("kept")).items
    await kb.put("a", chunks=["new", "kept"])
    moved = await kb.resolve(hit.pin)
    assert (moved.status, moved.citation) == ("moved", "a#1")


async def test_a_quote_outlives_an_edit_to_the_rest_of_its_passage(kb):
    await kb.put("a", "Refunds are free. Ask Ann.")
    [hit] = (await kb.search("refunds")).items
    await kb.put("a", "Refunds are free. Ask Bob.")
    assert (await kb.resolve(hit.pin)).status == "changed"
    assert (await kb.resolve(hit.pin, "Refunds are free.")).status == "moved"


ITEM = {"doc_id": "a", "text": "x"}
REFUSED = {
    "blank id": lambda kb: kb.put("", "x"),
    "control character": lambda kb: kb.get("a\nb"),
    "long id": lambda kb: kb.delete("a" * 2049),
    "oversized text": lambda kb: kb.put("a", "é" * (2**20 + 1)),
    "no text": lambda kb: kb.put("a"),
    "size with chunks": lambda kb: kb.put("a", chunks=["x"], chunk_size=10),
    "wide overlap": lambda kb: kb.put("a", "x", chunk_size=10, chunk_overlap=10),
    "unknown key": lambda kb: kb.put_many([ITEM | {"body": "x"}]),
    "repeated id": lambda kb: kb.put_many([ITEM, ITEM]),
    "101 items": lambda kb: kb.put_many({"doc_id": str(n), "text": "x"} for n in range(101)),
    "metadata": lambda kb: kb.put("a", "x", metadata={"when": object()}),
    "top_k": lambda kb: kb.search("x", top_k=0),
    "long query": lambda kb: kb.search("x" * 4097),
    "blank prefix": lambda kb: kb.delete_prefix(""),
    "no owner": lambda kb: kb.scope("session").stats(),
    "unknown scope": lambda kb: kb.scope("team"),
    "no factory": lambda kb: Knowledge(kb),
    "pages across corpora": lambda kb: Knowledge.search_across([kb], "x", offset=5),
    "open file": lambda kb: kb.upload(io.BytesIO(b"x"), "a.txt"),
    "floor as text": lambda kb: kb.semantic(EmbeddingConfig(len)).search("x", min_score="1"),
}


@pytest.mark.parametrize("call", REFUSED.values(), ids=REFUSED)
async def test_bad_arguments_are_refused_before_any_request(call, site):
    async with Client(site.url()) as client:
        with pytest.raises(ValueError):
            await call(client.knowledge)
    assert site.requests == []


async def test_failures_to_connect_name_their_cause(server, site):
    with pytest.raises(InvalidArgumentError, match="http://"):
        Client("localhost:8080")
    async with Client(server.url, "sbk_unknown") as client:
        with pytest.raises(UnauthorizedError, match="unknown or revoked"):
            await client.knowledge.stats()
    async with Client(site.url()) as client:
        with pytest.raises(ServerError, match="not as a Sourcebook server"):
            await client.knowledge.stats()


@pytest.mark.parametrize("variable", ["SOURCEBOOK_SERVER", "ATFGRAPH_SERVER"])
def test_a_client_from_the_environment_serves_one_event_loop_after_another(caller, monkeypatch, variable):
    monkeypatch.setenv(variable, caller.server.url + "/")
    monkeypatch.setenv("SOURCEBOOK_TOKEN", caller.token + "\n")
    kb = Client().knowledge
    assert [asyncio.run(kb.put("a", "x")).revision for _ in range(2)] == [1, 2]


def test_importing_the_client_loads_no_model_or_store_library():
    code = "import sys, sourcebook.client; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "httpx" in loaded
    assert loaded.isdisjoint({"sqlalchemy", "sqlite3", "numpy", "onnxruntime", "fastapi", "lxml"})
