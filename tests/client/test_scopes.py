import asyncio

import pytest

from sourcebook.client import Agent, Knowledge, current_context, task_context

pytestmark = pytest.mark.anyio


async def test_each_scope_and_owner_is_a_corpus_of_its_own(kb, caller):
    scopes = [
        ("global", {}),
        ("session", {"session_id": "x"}),
        ("session", {"session_id": "y"}),
        ("actor", {"actor_id": "x"}),
        ("workflow", {"root_id": "x"}),
    ]
    for number, (name, ids) in enumerate(scopes):
        await kb.scope(name, **ids).put("note", f"note {number}")
    for number, (name, ids) in enumerate(scopes):
        [hit] = (await kb.scope(name, **ids).search("note")).items
        assert (hit.text, hit.scope, hit.revision) == (f"note {number}", name, 1)
        assert caller.book.scope(name, **ids).get("note").chunks[0].text == hit.text


async def test_concurrent_tasks_each_keep_their_own_session(kb):
    notes = kb.scope("session")

    async def converse(name):
        with task_context(session_id=name):
            await notes.put("topic", name)
            return (await notes.get("topic")).chunks[0].text

    assert await asyncio.gather(*map(converse, "abcdef")) == list("abcdef")
    with task_context(session_id="a"):
        assert (await kb.scope("session", session_id="b").get("topic")).chunks[0].text == "b"
        assert (await kb.stats()).documents == 0
    assert current_context().session_id is None


async def test_a_traversal_starts_a_workflow_that_its_steps_share(caller):
    async with Agent(
        node_id="desk", version="1.0.0", description="A desk.", url=caller.server.url, token=caller.token
    ) as app:

        @app.traversal()
        async def step():
            await app.knowledge.scope("actor").put("diary", "worked")
            return (await app.knowledge.scope("workflow").put("plan", "step")).revision

        @app.traversal()
        async def task():
            return [await step(), await step()]

        @app.traversal()
        def plain():
            return current_context()

        assert [await task(), await task()] == [[1, 2], [1, 2]]
        assert (await app.knowledge.scope("actor", actor_id="desk").get("diary")).revision == 4
        with task_context(session_id="s", root_id="r", actor_id="guest"):
            assert await plain() == ("s", "r", "guest")


async def test_search_across_merges_by_score_then_position(kb):
    session, actor = kb.scope("session", session_id="s"), kb.scope("actor", actor_id="a")
    for corpus, doc_id in ((session, "z"), (kb, "a")):
        await corpus.put(doc_id, "window seat")
    await actor.put("m", chunks=["window seat", "aisle", "meal"])
    result = await Knowledge.search_across([session, kb, actor], "window", top_k=5)
    assert [(hit.scope, hit.doc_id) for hit in result.items] == [
        ("actor", "m"),
        ("session", "z"),
        ("global", "a"),
    ]
    assert (result.total, result.corpus_chunks, result.terms) == (3, 5, ["window"])
    assert (await Knowledge.search_across([kb, session], "window", top_k=1)).citations() == ["a#0"]
