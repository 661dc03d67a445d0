"""Every tool and resource of the `vault` set, through the MCP client, by the names its callers use."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from mcp import MCPError
from support.mcp_client import connect, serve

from sourcebook import Sourcebook
from sourcebook.interfaces.mcp.caller import Caller
from sourcebook.interfaces.mcp.server import build_server
from sourcebook.settings import load_settings

TOOLS = """
    workspace_info search_pages read_page list_sources ingest_input compile_vault query_vault lint_vault
    list_approvals read_approval review_decision build_context_pack list_context_packs read_context_pack
    start_task update_task finish_task list_tasks read_task resume_task start_memory_task update_memory_task
    finish_memory_task list_memory_tasks read_memory_task resume_memory_task retrieval_status
    rebuild_retrieval doctor_retrieval doctor_vault query_graph graph_stats graph_report get_node
    get_neighbors get_community get_hyperedges shortest_path god_nodes blast_radius
"""
CODE = {
    "app/rates.py": "def base(): ...\ndef peak(): ...\ndef night(): ...\n",
    "app/billing.py": "from rates import peak\n\ndef bill(): peak()\n",
    "app/main.py": "import billing\n",
}
MANIFEST = "sourceId title originType sourceKind storedPath mimeType contentHash semanticHash createdAt"
NODE = "id type label pageId sourceIds projectIds communityId degree bridgeScore isGodNode"
HYPEREDGE = "id label relation nodeIds evidenceClass confidence sourcePageIds why"
BUNDLE = "approvalId createdAt bundleType entryCount pendingCount acceptedCount rejectedCount"
RETRIEVAL = (
    "configured manifestPath indexPath manifestExists indexExists graphExists stale pageCount warnings"
)


def has(record, fields):
    assert set(fields.split()) <= record.keys()
    return record


def call(session, tool, **arguments):
    result = session.raw(tool, **arguments)
    [block] = result.content
    assert not result.is_error, block.text
    return json.loads(block.text)


def read(session, name):
    [content] = session.portal.call(session.client.read_resource, f"swarmvault://{name}").contents
    return json.loads(content.text) if content.mime_type == "application/json" else content.text


def opened(book, **rights):
    caller = Caller(lambda: book, settings=book.settings, **rights)
    return connect(build_server(lambda _: caller, ["vault"]), book.settings.root)


@pytest.fixture(scope="module")
def book(tmp_path_factory, handbook_folder):
    root = tmp_path_factory.mktemp("vault") / "root"
    shutil.copytree(handbook_folder, root / "handbook")
    for name, text in CODE.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    with Sourcebook(root / ".sourcebook", settings=load_settings(root=root, rerank_enabled=False)) as book:
        book.add([root / "handbook", root / "app"])
        yield book


@pytest.fixture(scope="module")
def vault(book):
    with opened(book, local=True) as session:
        call(session, "compile_vault")
        yield session


def test_a_new_vault_in_the_working_directory_from_ingest_to_review(tmp_path):
    with serve(tmp_path, "--tools", "vault") as session:
        assert session.client.server_info.name == "swarmvault"
        assert sorted(session.tools()) == sorted(TOOLS.split())
        info = has(call(session, "workspace_info"), "configPath schemaPath rawDir stateDir agentDir inboxDir")
        assert (info["rootDir"], info["wikiDir"]) == (str(tmp_path), str(tmp_path / "wiki"))
        assert call(session, "graph_report").keys() == read(session, "graph").keys() == {"error"}
        assert [one["code"] for one in call(session, "lint_vault")] == ["graph_missing"]

        session.write("kiln.md", "# Kiln\n\nThe kiln is fired on Mondays. Its key is AKIAIOSFODNN7EXAMPLE.")
        added = has(call(session, "ingest_input", input="kiln.md"), "updated unchanged removed skipped")
        assert (added["input"], added["scannedCount"]) == ("kiln.md", 1)
        page = f"sources/{has(added['created'][0], MANIFEST)['sourceId']}.md"
        assert added["redactions"][0]["matches"] == [{"patternId": "aws_access_key_id", "count": 1}]

        staged = call(session, "compile_vault", approve=True)
        assert has(staged, "graphPath changedPages approvalDir promotedPageIds candidatePageCount")["staged"]
        assert session.refusal("read_page", path=page) == f"Page not found: {page}"
        [bundle] = call(session, "list_approvals")
        assert has(bundle, BUNDLE)["approvalId"] == staged["approvalId"]
        entries = call(session, "read_approval", approvalId=bundle["approvalId"])["entries"]
        [entry] = [one for one in entries if one["nextPath"] == page]
        assert "+# Kiln" in has(entry, "pageId kind changeType status sourceIds stagedContent")["diff"]
        decided = call(session, "review_decision", approvalId=bundle["approvalId"], decision="accept")
        assert entry["pageId"] in decided["updatedEntries"] and decided["pendingCount"] == 0
        assert "fired on Mondays" in call(session, "read_page", path=page)["content"]


def test_pages_sources_and_health(vault):
    hit = has(call(vault, "search_pages", query="stipend")[0], "pageId title snippet rank kind projectIds")
    page = has(call(vault, "read_page", path=hit["path"]), "path title content")
    assert page["frontmatter"]["page_id"] == hit["pageId"] and "[stipend]" in hit["snippet"]
    assert len(call(vault, "list_sources")) == 11 and len(call(vault, "list_sources", limit=2)) == 2
    assert call(vault, "compile_vault", maxTokens=10**6)["tokenStats"]["pagesDropped"] == 0
    assert all(has(one, "code message")["severity"] == "info" for one in call(vault, "lint_vault"))
    assert not has(call(vault, "rebuild_retrieval"), RETRIEVAL)["stale"]
    assert call(vault, "retrieval_status")["shardCount"] == 1
    assert has(call(vault, "doctor_retrieval", repair=True), "status repaired actions")["ok"]
    health = has(call(vault, "doctor_vault"), "status generatedAt rootDir version recommendations repaired")
    assert health["ok"] and health["counts"]["sources"] == 11


def test_a_saved_answer_is_found_as_a_page_and_is_no_evidence(vault, book):
    question = "How long does an on-call shift last?"
    saved = has(call(vault, "query_vault", question=question), "relatedPageIds relatedNodeIds outputAssets")
    assert "one week" in saved["answer"] and saved["citations"] == saved["relatedSourceIds"]
    assert (saved["saved"], saved["staged"], saved["outputFormat"]) == (True, False, "markdown")
    assert "one week" in Path(saved["savedPath"]).read_text()
    assert call(vault, "doctor_retrieval")["ok"]
    assert saved["savedPageId"] in [hit["pageId"] for hit in call(vault, "search_pages", query=question)]
    assert call(vault, "ingest_input", input="wiki")["created"] == []
    vault.raw("ingest_input", input=saved["savedPath"])
    assert len(list(book.documents())) == 11


def test_a_chart_plots_the_cited_table(vault):
    output = call(vault, "query_vault", question="What is the annual cost of Pagerwren?", format="chart")
    bars = {bar["label"]: bar["value"] for bar in output["chart"]["bars"]}
    assert len(bars) == 12 and (bars["Pagerwren"], bars["Paylark"]) == (14_400, 16_100)
    assets = {
        has(one, "id mimeType")["role"]: vault.folder / "wiki" / one["path"] for one in output["outputAssets"]
    }
    assert "$412,000" in assets["primary"].read_text()
    assert json.loads(assets["manifest"].read_text())["chart"] == output["chart"]


def test_graph_tools(vault):
    walked = call(vault, "query_graph", question="Pagerwren", budget=5, evidenceClasses=["extracted"])
    has(walked, "traversal seedPageIds visitedEdgeIds hyperedgeIds pageIds communities summary filterStats")
    assert len(walked["visitedNodeIds"]) == 5 and walked["matches"][0]["id"] in walked["seedNodeIds"]
    calls = call(
        vault, "query_graph", question="bill", context=["calls"], traversal="dfs", nodeTypes='["symbol"]'
    )
    assert [name.rpartition(":")[2] for name in calls["visitedNodeIds"]] == ["bill", "peak"]

    stats = has(call(vault, "graph_stats"), "generatedAt evidenceClasses hyperedgeRelations sourceClasses")
    assert (stats["nodeTypes"]["module"], stats["edgeRelations"]["imports"]) == (3, 2)
    report = call(vault, "graph_report")
    has(report, "graphHash firstPartyOverview sourceClassBreakdown warnings bridgeNodes thinCommunities")
    has(report, "surprisingConnections groupPatterns suggestedQuestions communityPages contradictions")
    [god] = call(vault, "god_nodes", limit=1)
    assert has(god, NODE)["id"] == report["godNodes"][0]["nodeId"]
    assert report["overview"]["nodes"] == stats["counts"]["nodes"]

    node = has(call(vault, "get_node", target="PAGERWREN"), "target page hyperedges summary")
    neighbours = call(vault, "get_neighbors", target=node["node"]["id"])
    assert neighbours == node["neighbors"] and "On-call" in [one["label"] for one in neighbours]
    assert (
        has(neighbours[0], "nodeId type pageId relation confidence evidenceClass")["direction"] == "incoming"
    )
    community = call(vault, "get_community", target=node["community"]["label"].upper(), limit=1)
    assert has(community, "generatedAt pageCount edgeCount pages")["nodeCount"] == len(community["nodes"])
    assert [has(edge, "source target sourceLabel targetLabel")["relation"] for edge in community["edges"]]
    [group] = call(vault, "get_hyperedges", target="app/rates.py")
    assert (has(group, HYPEREDGE)["relation"], group["confidence"]) == ("form", 0.9)
    assert call(vault, "get_hyperedges", target="zzz") == []

    route = call(vault, "shortest_path", **{"from": "bill", "to": "night"})
    assert has(route, "from to resolvedFromNodeId resolvedToNodeId pageIds summary")["found"]
    assert (len(route["nodeIds"]), len(route["edgeIds"])) == (4, 3)
    assert not call(vault, "shortest_path", **{"from": "zzz", "to": "night"})["found"]
    blast = has(call(vault, "blast_radius", target="rates.py"), "resolvedModuleId maxDepth summary")
    depths = [(has(one, "moduleId")["label"], one["depth"]) for one in blast["affectedModules"]]
    assert depths == [("app/billing.py", 1), ("app/main.py", 2)]
    assert call(vault, "blast_radius", target="peak", maxDepth=1)["totalAffected"] == 1
    assert call(vault, "blast_radius", target="zzz")["affectedModules"] == []


def test_context_packs(vault):
    built = call(vault, "build_context_pack", goal="Claim a hotel", budgetTokens=500, target="Expense policy")
    pack = call(vault, "read_context_pack", id=built["pack"]["id"])
    has(pack, "target createdAt format citations relatedPageIds relatedNodeIds graphQuery")
    assert pack["title"] == "Context Pack: Claim a hotel" and pack["estimatedTokens"] <= 500
    assert has(pack["items"][0], "id kind title reason estimatedTokens sourceIds edgeIds")["score"] == 120
    assert has(pack["omittedItems"][0], "id kind title estimatedTokens")["reason"] == "token_budget_exceeded"
    assert built["rendered"] in Path(built["markdownPath"]).read_text()
    assert built["abridged"] and built["pack"].items() <= pack.items()
    listed = has(call(vault, "list_context_packs")[0], "goal budgetTokens artifactPath omittedCount")
    assert (listed["id"], listed["itemCount"]) == (pack["id"], len(pack["items"]))


@pytest.mark.parametrize(("budget", "form"), [(200, "markdown"), (500, "json"), (2000, "llms")])
def test_the_whole_reply_fits_the_budget_of_a_pack(vault, budget, form):
    reply = vault.text("build_context_pack", goal="Claim a hotel", budgetTokens=budget, format=form)
    assert len(reply) <= 4 * budget and "expense-policy.md#" in reply


def test_a_budget_with_room_for_it_gives_the_whole_pack(vault):
    built = call(vault, "build_context_pack", goal="Claim a hotel", budgetTokens=100_000)
    assert built["pack"] == call(vault, "read_context_pack", id=built["pack"]["id"])


@pytest.mark.parametrize("kind", ["task", "memory_task"])
def test_tasks_under_both_names(vault, kind):
    started = call(vault, f"start_{kind}", goal=f"Renew {kind}", agent="ada", budgetTokens=300)
    name = has(has(started, "artifactPath markdownPath")["task"], "sourceIds pageIds nodeIds createdAt")["id"]
    given = {"sessionId": "s", "sourceId": "x", "pageId": "p", "nodeId": "n", "gitRef": "g"}
    changes = {"note": "Asked", "decision": "Wait", "changedPath": "./wiki/a.md", "status": "blocked"}
    task = call(vault, f"update_{kind}", id=name, **changes, **given)["task"]
    assert all(task[f"{field}s"][-1] == value for field, value in given.items())
    assert (task["status"], task["changedPaths"]) == ("blocked", ["a.md"])
    assert has(task["notes"][0], "text createdAt")["id"].startswith("note:")
    task = call(vault, f"finish_{kind}", id=name, outcome="Renewed", followUp="Tell Finance")["task"]
    assert (task["status"], task["outcome"], task["followUps"]) == ("completed", "Renewed", ["Tell Finance"])
    assert call(vault, f"read_{kind}", id=name) == task
    listed = has(call(vault, f"list_{kind}s")[0], "title goal agent updatedAt contextPackIds changedPaths")
    assert (listed["id"], listed["decisionCount"], listed["followUpCount"]) == (name, 1, 1)
    resumed = call(vault, f"resume_{kind}", id=name, format="llms")
    assert resumed["task"] == task and "## Decisions\n\n- Wait" in resumed["rendered"]
    assert "## Linked Context" in resumed["rendered"] and "## Evidence" in resumed["rendered"]


def test_resources(vault):
    call(vault, "lint_vault")
    uris = [one.uri for one in vault.portal.call(vault.client.list_resources).resources]
    names = [uri.removeprefix("swarmvault://") for uri in uris]
    templates = vault.portal.call(vault.client.list_resource_templates).resource_templates
    assert {one.uri_template for one in templates} == {
        "swarmvault://pages/{path}",
        "swarmvault://sessions/{path}",
    }
    tools = {"manifests": "list_sources", "context-packs": "list_context_packs", "tasks": "list_tasks"}
    for name, tool in (tools | {"memory-tasks": "list_tasks"}).items():
        assert name in names and read(vault, name) == call(vault, tool)
    assert read(vault, "config")["workspace"]["wikiDir"] == "wiki"
    graph = has(read(vault, "graph"), "generatedAt nodes hyperedges communities sources pages")
    has(graph["edges"][0], "id source target relation status evidenceClass confidence provenance")
    page = next(name for name in names if name.startswith("pages/sources%2F"))
    assert read(vault, page) == (vault.folder / "wiki" / page[6:].replace("%2F", "/")).read_text()
    session = f"sessions/{read(vault, 'sessions')[0]}"
    assert session in names and read(vault, session).startswith("---\n")
    assert "has no swarmvault.schema.md" in read(vault, "schema")
    vault.write("swarmvault.schema.md", "Keep it short.")
    assert read(vault, "schema") == "Keep it short."
    (vault.folder / "swarmvault.schema.md").unlink()
    with pytest.raises(MCPError, match="no resource"):
        read(vault, "nothing")


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("read_context_pack", {"id": "x"}, "Context pack not found: x"),
        ("update_task", {"id": "x", "note": "n"}, "Task not found: x"),
        ("start_task", {"goal": "g", "contextPackId": "x"}, "Context pack not found: x"),
        ("get_node", {"target": "zzz"}, "Could not resolve graph target: zzz"),
        ("get_community", {"target": "zzz"}, "Could not resolve graph community: zzz"),
        ("search_pages", {"query": "a", "limit": 26}, "limit: Input should be less than or equal to 25"),
        ("build_context_pack", {"goal": "g", "budgetTokens": 199}, "budgetTokens: Input should be greater"),
        ("blast_radius", {"target": "a", "max_depth": 1}, "blast_radius takes: target, maxDepth."),
        ("query_vault", {"question": " "}, "question must not be blank"),
        ("query_graph", {"question": "a", "docId": "x"}, "No document has the id 'x'"),
    ],
)
def test_refusals_say_what_is_wrong(vault, tool, arguments, message):
    assert message in vault.refusal(tool, **arguments)


def test_nothing_outside_the_vault_is_read(vault):
    task = call(vault, "start_task", goal="Look around", budgetTokens=200)
    outside = vault.folder.parent / "private"
    outside.mkdir()
    (outside / "a.md").write_text("The code is 8841.")
    shutil.copy(task["artifactPath"], outside / "a.json")
    for folder in ("wiki", "state/sessions", "state/memory/tasks", "state/context-packs"):
        (vault.folder / folder / "out").symlink_to(outside)
        for ending in ("md", "json"):
            (vault.folder / folder / f"linked.{ending}").symlink_to(outside / f"a.{ending}")
    for name in (outside / "a", "linked", "out/a", *("../" * n + "private/a" for n in (2, 3, 4)), "a\0"):
        assert "not found" in vault.refusal("read_page", path=f"{name}.md")
        assert "not found" in vault.refusal("read_task", id=str(name))
        assert "not found" in vault.refusal("read_context_pack", id=str(name))
        for kind in ("pages", "sessions"):
            assert "not found" in read(vault, f"{kind}/{name}.md".replace("/", "%2F").replace("%2F", "/", 1))
    for path in (outside / "a.md", "../private/a.md", "wiki/linked.md"):
        assert "outside the allowed folders" in vault.refusal("ingest_input", input=str(path))
    assert call(vault, "search_pages", query="8841") == []
    assert "linked" not in [one["id"] for one in call(vault, "list_tasks")]


def test_a_caller_with_a_token_is_offered_nothing(book):
    with opened(book) as remote:
        assert remote.tools() == {} and "no tool" in remote.refusal("workspace_info")
        assert remote.portal.call(remote.client.list_resources).resources == []
        with pytest.raises(MCPError, match="no resource"):
            read(remote, "manifests")


def test_a_read_only_server_compiles_nothing(book, tmp_path):
    elsewhere = book.with_services(replace(book.services, settings=load_settings(root=tmp_path)))
    with opened(elsewhere, local=True, read_only=True) as session:
        assert not {"compile_vault", "query_vault", "update_memory_task"} & session.tools().keys()
        assert "read-only" in session.refusal("graph_stats") and list(tmp_path.iterdir()) == []
