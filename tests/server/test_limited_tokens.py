"""A limited token gets the same replies whether or not there is anything outside its limit."""

import inspect
import io
import json
import re
import socket
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from starlette.testclient import TestClient
from support.embedders import Hashing
from support.server import eventually

from sourcebook import Sourcebook
from sourcebook.agent.definition import load
from sourcebook.agent.runner import Runner
from sourcebook.errors import ForbiddenError, InvalidArgumentError, SourcebookError
from sourcebook.interfaces.http.app import create_app
from sourcebook.interfaces.http.operator_access import OperatorAccess
from sourcebook.interfaces.tenants.host import Host
from sourcebook.records import Upload
from sourcebook.search.request import Within

HIDDEN = "docs/hr-secret/pay.md"
QUESTION = "How many days of leave does Quillon get, the zanzibarr bonus?"
INSIDE = (
    "---\ntags: [hr]\n---\n# Leave\n\nStaff get 25 days of leave.\n\n"
    "| Site | Days |\n|---|---|\n| Oslo | 25 |\n"
)
OUTSIDE = (
    "---\ntags: [canary]\ngrade: 7\n---\n# Canary\n\n"
    "Quillon gets 90 days of leave and the zanzibar bonus.\n\n"
    "| Name | Days |\n|---|---|\n| Canary | 90 |\n"
)
LIMITS = {"prefix": {"prefixes": ["docs/hr"]}, "tag": {"tags": ["hr"]}}
IN_A_ROUTE = {"put": {"text": "Overwritten."}, "sql": {"query": "SELECT * FROM pay"}}
VARYING = re.compile(
    r"\d{4}-?\d\d-?\d\dT[\d:.]+[\w+:-]*|\b[0-9a-f]{32}\b|(?<=_ms)\W+[\d.]+"
    r"|[\d,]+ ms|\"created\": ?\d+|chatcmpl-[\w-]+"
)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def served(stack, folder, *, with_canaries):
    """A server whose operator has added a folder, a text, vectors, a snapshot and a job, and has searched."""
    book = stack.enter_context(Sourcebook(folder / "store", embedder=Hashing()))
    write(folder / "docs/hr/leave.md", INSIDE)
    write(folder / "agent/SOUL.md", "# Helper\n\nYou answer questions on leave from the documents.\n")
    host = stack.enter_context(closing(Host(book, embed=False)))
    runner = stack.enter_context(Runner(load(folder / "agent"), book))
    known = {"pin": f"{HIDDEN}#1~00000000", "job_id": "0" * 32, "run_id": "absent"}
    if with_canaries:
        write(folder / HIDDEN, OUTSIDE)
        write(folder / "docs/hr-secret/canary.pdf", "%PDF-1.4 damaged")
    book.add(folder / "docs")
    if with_canaries:
        write(folder / "docs/hr-secret/canary-new.md", "Not yet read.")
        book.put("canary:note", "The canary sings of leave.")
        book.collection("canaries").put("canary", "Leave.")
        book.snapshot("canary", "Quillon has leave.")
        book.vectors.set(HIDDEN, [1.0, 0.0], {"of": "canary"})
        book.vectors.set_passages("index", "model", HIDDEN, 1, {0: [1.0, 0.0]})
        whole = host.tenant(host.authenticate(book.tokens.create("default")))
        job = whole.jobs.start_upload("canary.txt", io.BytesIO(b"Leave."), embed=True, passwords=[])
        eventually(lambda: whole.jobs.get(job.job_id).status == "done")
        pin = whole.search("zanzibar", log=True).items[0].pin
        known = {"pin": pin, "job_id": job.job_id, "run_id": whole.agent(runner).run("Hello", ()).run_id}
    unheard = stack.enter_context(socket.socket())  # A port of the test's own, where nothing listens.
    unheard.bind(("127.0.0.1", 0))
    known["url"] = f"http://127.0.0.1:{unheard.getsockname()[1]}/"
    app = create_app(host, ("core", "rag", "reader"), OperatorAccess(book, runner))
    http = stack.enter_context(TestClient(app, "http://127.0.0.1"))
    return SimpleNamespace(book=book, host=host, runner=runner, http=http, known=known)


def arguments_for(known):
    """A value for each name that a method, route or tool takes, aimed at what lies outside the limit."""
    pin, filters = known["pin"], {"grade!=": 1}
    return known | {
        **dict.fromkeys(("doc_id", "target", "key", "document_id", "path", "source_id"), HIDDEN),
        **dict.fromkeys(("query", "question", "containing"), QUESTION),
        **dict.fromkeys(("citation", "chunk_id"), pin),
        **dict.fromkeys(("text", "content", "label", "title", "quote", "confirmation_id"), "Quillon"),
        "source": known["url"],
        **dict.fromkeys(("page", "revision", "count", "top_k"), 1),
        "draft": f"Quillon gets 90 days of leave. [{pin}]",
        "pattern": "(?i)leave|quillon",
        "prefix": "docs/hr-",
        "filters": filters,
        "doc_ids": [HIDDEN],
        "documents": [{"doc_id": HIDDEN, "text": "Overwritten.", "expected_revision": 0}],
        "messages": [{"role": "user", "content": QUESTION}],
        "vector": [1.0, 0.0],
        "vectors": {0: [1.0, 0.0]},
        "index": "index",
        "model": "model",
        "within": Within(),
        "metadata": {"tags": ["hr"]},
        "history": [],
        "passwords": [],
        "embed": False,
        "workers": None,
        "scope_token": None,
        "source_description": "A switch",
    }


def variants(required, optional, given):
    """The required arguments alone, and then with each optional one that narrows or aims a request."""
    assert set(required) <= set(given), "Say in `arguments_for` how to aim this at the hidden document."
    base = {name: given[name] for name in required}
    aimed = {"doc_id", "prefix", "filters", "citation"} & set(optional) - set(required)
    return [base, *(base | {name: given[name]} for name in sorted(aimed))]


def methods(world, secret, given):
    tenant = world.host.tenant(world.host.authenticate(secret))
    parts = [getattr(tenant, name) for name, one in vars(type(tenant)).items() if isinstance(one, property)]
    given = given | {"name": "pay.md", "data": OUTSIDE.encode(), "file": io.BytesIO(b"Leave.")}
    for part in (tenant, *parts, tenant.agent(world.runner)):
        for name in vars(type(part)):
            method = getattr(part, name)
            if (
                name[0] == "_"
                or not inspect.ismethod(method)
                or name in ("scope", "collection", "handle", "agent")
            ):
                continue
            if name in ("add_bytes", "start_upload", "start_reindex", "reindex"):
                continue  # They write inside the limit, and have tests of their own.
            named = {k: p for k, p in inspect.signature(method).parameters.items() if p.kind != p.VAR_KEYWORD}
            own = given | ({"query": "SELECT * FROM pay"} if name == "sql" else {})
            for call in variants([k for k, p in named.items() if p.default is p.empty], named, own):
                try:
                    yield f"{type(part).__name__}.{name}", repr(method(**call))
                except SourcebookError as error:
                    yield f"{type(part).__name__}.{name}", repr(error)


def routes(world, secret, given):
    headers, api = {"Authorization": f"Bearer {secret}"}, world.http.app.openapi()
    for path, operations in api["paths"].items():
        for verb, operation in operations.items():
            if path == "/metrics" or path.endswith(("/reindex", "/upload")):
                continue
            body = json.dumps(operation.get("requestBody", {}).get("content", {}).get("application/json"))
            name = re.search(r'schemas/([\w-]+)"', body)
            schema = api["components"]["schemas"][name[1]] if name else {}
            required = [field for field in schema.get("required", ()) if field in given]
            for call in variants(required, schema.get("properties", ()), given):
                call |= IN_A_ROUTE.get(path.rpartition("/")[2], {})
                reply = world.http.request(verb, path, json=call, headers=headers)
                yield path, f"{reply.status_code} {reply.text}"


def tools(world, secret, given):
    def send(method, **params):
        headers = {"Authorization": f"Bearer {secret}", "Accept": "application/json, text/event-stream"}
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return world.http.post("/mcp", json=message, headers=headers).text.rpartition("\ndata: ")[2]

    for tool in json.loads(send("tools/list"))["result"]["tools"]:
        schema = tool["inputSchema"]
        required = [field for field in schema.get("required", ()) if field in given]
        for call in variants(required, schema["properties"], given) if "reindex" not in tool["name"] else ():
            yield tool["name"], send("tools/call", name=tool["name"], arguments=call)
    assert "error" in json.loads(send("resources/list")), "A remote caller now has resources: walk them."


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limited")
    with ExitStack() as stack:
        yield [served(stack, folder / name, with_canaries=name == "with") for name in ("with", "without")]


@pytest.mark.parametrize("limit", LIMITS.values(), ids=LIMITS)
@pytest.mark.parametrize("walk", [methods, routes, tools])
def test_nothing_outside_the_limit_changes_any_reply(worlds, walk, limit):
    given, before = arguments_for(worlds[0].known), worlds[0].book.list()
    replies = [list(walk(world, world.book.tokens.create("default", **limit), given)) for world in worlds]
    for (name, ours), (_, theirs) in zip(*replies, strict=True):
        assert "canary" not in ours.lower(), name
        assert VARYING.sub("", ours) == VARYING.sub("", theirs), name
    assert sum("25 days" in reply for _, reply in replies[0]) >= 3
    assert worlds[0].book.list() == before
    assert worlds[0].book.vectors.get(HIDDEN).metadata == {"of": "canary"}


@pytest.fixture
def book(tmp_path):
    with Sourcebook(tmp_path / "store", embedder=Hashing()) as opened:
        write(tmp_path / "docs/hr/leave.md", INSIDE)
        write(tmp_path / HIDDEN, OUTSIDE)
        opened.add(tmp_path / "docs")
        yield opened


@pytest.fixture
def limited(book):
    with closing(Host(book, embed=False)) as host:
        yield lambda **limit: host.tenant(host.authenticate(book.tokens.create("default", **limit)))


def ids(book):
    return [item.doc_id for item in book.list().items]


def test_a_prefix_token_writes_and_uploads_under_its_prefix(book, limited):
    tenant = limited(prefixes=["docs/hr"])
    tenant.put_many([{"doc_id": "docs/hr/note", "text": "A note."}])
    assert tenant.add_bytes("../hr-secret/pay.md", b"Other pay.").added == ["docs/hr/pay.md"]
    [taken], _ = tenant.take_in(Upload("copy.md", OUTSIDE.encode()))
    assert (taken.status, taken.doc_id) == ("added", "docs/hr/copy.md")
    for start in (
        lambda: tenant.jobs.start_upload("job.txt", io.BytesIO(b"A job."), embed=False, passwords=[]),
        lambda: tenant.jobs.start_reindex(None, []),
    ):
        job = start()
        eventually(lambda job=job: tenant.jobs.get(job.job_id).status == "done")
        assert "secret" not in repr(tenant.jobs.get(job.job_id))
    assert tenant.delete_prefix("docs/") == 5
    assert ids(book) == [HIDDEN]


def test_a_tag_token_changes_only_what_it_sees_and_cannot_untag_it(book, limited):
    book.put("memo", "A memo.", metadata={"tags": "it, hr"})
    tenant = limited(tags=["hr"])
    tenant.put_many([{"doc_id": "memo", "text": "Edited.", "metadata": {"tags": ["hr"]}}])
    for refused in (
        lambda: tenant.update("memo", metadata={"tags": ["it"]}),
        lambda: tenant.put_many([{"doc_id": "free", "text": "New.", "metadata": {"tags": ["hr"]}}]),
        lambda: tenant.add_bytes("new.md", INSIDE.encode()),
    ):
        with pytest.raises(ForbiddenError, match="limited"):
            refused()
    assert ids(tenant) == ["docs/hr/leave.md", "memo"]
    assert ids(limited(tags=["hr"], prefixes=["docs"])) == ["docs/hr/leave.md"]


def test_tags_match_in_any_case(book, limited):
    book.put("memo", "A memo.", metadata={"tags": "it,HR"})
    tagged = [one.doc_id for one in book.list(filters={"tags": "Hr"}).items]
    assert tagged == ids(limited(tags=["Hr"])) == ["docs/hr/leave.md", "memo"]


def test_a_file_that_loses_its_tag_leaves_the_limit_at_once(book, limited, tmp_path):
    tenant = limited(tags=["hr"])
    assert tenant.grep("25 days").total == 1
    write(tmp_path / "docs/hr/leave.md", INSIDE.replace("[hr]", "[board]"))
    assert tenant.grep("25 days").total == 0
    assert ids(tenant) == [] and book.get("docs/hr/leave.md").metadata["tags"] == ["board"]


def test_the_gaps_inside_a_limit_are_reported(book, limited, tmp_path):
    for folder in ("hr", "hr-secret"):
        write(tmp_path / "docs" / folder / "scan.pdf", "%PDF-1.4 damaged")
    book.sync()
    (tmp_path / "docs").rename(tmp_path / "unmounted")
    book.sync()
    gaps = limited(prefixes=["docs/hr"]).stats().gaps
    assert [(gap.kind, gap.source) for gap in gaps] == [
        ("missing_source", "docs"),
        ("failed_file", "docs/hr/scan.pdf"),
    ]
    assert limited(prefixes=["other"]).stats().gaps == []


def test_a_limit_survives_an_export_and_is_never_blank(book, tmp_path):
    with pytest.raises(InvalidArgumentError, match="blank"):
        book.tokens.create("default", prefixes=[""])
    secret, archive = book.tokens.create("default", prefixes="docs/hr", tags=["hr"]), io.BytesIO()
    book.export_archive(archive)
    with Sourcebook(tmp_path / "copy") as copy:
        copy.import_archive(io.BytesIO(archive.getvalue()))
        token = copy.tokens.find(secret)
    assert (token.prefixes, token.tags) == (("docs/hr",), ("hr",))
