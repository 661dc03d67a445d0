"""What a remote caller can reach, and that no result can carry a path on the server."""

import inspect
from contextlib import closing
from dataclasses import fields, is_dataclass, replace
from typing import Literal, get_args, get_origin, get_type_hints
from unittest.mock import Mock

import pytest

from sourcebook import Sourcebook
from sourcebook.agent.records import Run
from sourcebook.core.sanitizer import Sanitizer
from sourcebook.errors import ForbiddenError
from sourcebook.interfaces.tenants.access_control import LOCAL
from sourcebook.interfaces.tenants.host import Host
from sourcebook.interfaces.tenants.tenant import Tenant
from sourcebook.records import Answer, Health

# Text fields that never hold a path on the server: ids, the caller's own words and the documents' text.
# A new text field fails the tests below until it is either sanitized or reviewed and listed here.
PATH_FREE = {
    "Answer": "text missing_terms corrections written_by value query",
    "AnswerPart": "question",
    "Chunk": "citation pin text headings metadata",
    "Claim": "text citations quote reason supported_by pins",
    "Document": "doc_id title metadata ingested_at",
    "DocumentPage": "next_cursor",
    "DocumentSummary": "doc_id title metadata ingested_at",
    "Entry": "doc_id alias title metadata ingested_at content_hash",
    "Event": "kind agent summary detail",
    "Excerpt": "citation text headings notice",
    "Gap": "kind",
    "GradedHit": "copies",
    "GrepMatch": "citation text headings notice doc_id pin before after",
    "GrepResult": "counts notice",
    "Heading": "text citation",
    "Hit": "doc_id citation pin title text headings matched_terms metadata quote notice",
    "IngestReport": "added updated unchanged removed redactions",
    "Intake": "doc_id",
    "Job": "job_id stage",
    "LinkedPage": "url title",
    "Location": "sheet anchor file time",
    "PagePicture": "image",
    "Pending": "confirmation_id server tool arguments reason",
    "Problem": "code",
    "PutResult": "doc_id",
    "LoggedRun": "run_id agent question started_at pins",
    "Resolution": "citation notice",
    "Run": "text missing_terms corrections written_by value query run_id agent question started_at flags",
    "RunPart": "question route",
    "SearchResult": "terms corrections",
    "PassageContext": "previous next notice",
    "Snapshot": "snapshot_id title collection capture_ts devices commands redaction_counts age",
    "SourceStatus": "synced_at",
    "SqlResult": "columns rows notes",
    "Stats": "limits strategy",
    "StoredVector": "key metadata",
    "TableColumn": "name unit examples",
    "TableInfo": "name doc_id citation title notes",
    "TableSource": "name doc_id citation",
    "UrlPreview": "url title content_type scope_token message",
    "VectorMatch": "key metadata",
}
PARTS = ("inventory", "search_log", "vectors", "viewer", "jobs")
WRITES = {
    "": "put_many update delete delete_prefix remove drop_source add add_bytes "
    "take_in preview reindex snapshot",
    "vectors": "set set_passages delete",
    "jobs": "start_upload start_url start_reindex",
}


@pytest.fixture
def book(tmp_path):
    with Sourcebook(tmp_path / "store") as opened:
        yield opened


@pytest.fixture
def host(book):
    with closing(Host(book, embed=False, jobs=False)) as opened:
        yield opened


def filled(hint, text):
    """A value of this type with `text` in every field that is not known to be free of paths."""
    origin, arguments = get_origin(hint), [one for one in get_args(hint) if one not in (type(None), ...)]
    if is_dataclass(hint):
        hints, safe = get_type_hints(hint), PATH_FREE.get(hint.__name__, "").split()
        return hint(**{f.name: filled(hints[f.name], "x" if f.name in safe else text) for f in fields(hint)})
    if origin is Literal:
        return arguments[0]
    if origin is dict:
        return {"key": filled(arguments[1], text)}
    if origin in (list, tuple):
        return origin(filled(one, text) for one in arguments)
    if arguments:
        return filled(arguments[0], text)
    return 1 if hint in (int, float, bool, bytes, type(None)) else text


def records_in(hint):
    return {hint} if is_dataclass(hint) else {kind for one in get_args(hint) for kind in records_in(one)}


def methods_of(kind):
    return {name: one for name, one in vars(kind).items() if inspect.isfunction(one) and name[0] != "_"}


def call(method):
    """Call it with a placeholder for each required argument."""
    required = [
        name
        for name, one in inspect.signature(method).parameters.items()
        if one.default is one.empty and one.kind is not one.VAR_KEYWORD
    ]
    return method(**dict.fromkeys(required, "https://example.test/a.txt"))


def test_every_method_sanitizes_every_field_that_could_hold_a_path(host, book, monkeypatch):
    """The library is replaced by one whose results have the store's path wherever they can."""
    path, tenant = str(book.path / "secret.txt"), host.tenant(LOCAL)
    monkeypatch.setattr(Tenant, "_removable", lambda _: {"https://example.test/a.txt": "a.txt"})
    monkeypatch.setattr(Tenant, "_sources_shown_as", lambda *_: ["https://example.test/a.txt"])
    agent = tenant.agent(Mock(book=book, definition=Mock(collection=None)))
    wrapped = [(tenant, "_book"), (tenant.inventory, "_inventory"), (tenant.vectors, "_memory")]
    wrapped += [(tenant.search_log, "_log"), (agent, "_runner")]
    monkeypatch.setattr("sourcebook.interfaces.tenants.tenant.examine", lambda *_, **__: filled(Health, path))
    checked = set()
    for wrapper, inner in wrapped:
        monkeypatch.setattr(wrapper, inner, library := Mock())
        for name, method in methods_of(type(wrapper)).items():
            returns = get_type_hints(method)["return"]
            if records_in(returns) and name not in ("last_runs", "logged_run"):
                getattr(library, name).return_value = filled(returns, path)
                assert str(book.path) not in repr(call(getattr(wrapper, name))), name
                checked |= records_in(returns)
    assert {Answer, Run} <= checked and len(checked) > 20


def test_jobs_logged_runs_and_the_viewer_carry_no_path(host, book, monkeypatch):
    path, tenant = str(book.path / "secret.txt"), host.tenant(LOCAL)
    book.put("https://example.test/a.txt", "text")
    agent = tenant.agent(Mock(book=book, definition=Mock(collection=None)))
    sources = {
        "sourcebook.backends.store.jobs.get": tenant.jobs.get,
        "sourcebook.agent.logs.RunLog.get": agent.logged_run,
        "sourcebook.interfaces.tenants.browsing.context_around": tenant.viewer.passage,
        "sourcebook.interfaces.tenants.browsing.page_picture": tenant.viewer.page,
    }
    for target, method in sources.items():
        monkeypatch.setattr(target, Mock(return_value=filled(get_type_hints(method)["return"], path)))
        assert str(book.path) not in repr(call(method)), target


def test_a_field_that_is_not_reviewed_is_caught(book, monkeypatch):
    monkeypatch.setitem(PATH_FREE, "Answer", "text missing_terms corrections")
    answer = Sanitizer(book.services.corpus).answer(filled(Answer, str(book.path / "secret.txt")))
    assert str(book.path) in answer.written_by


@pytest.mark.parametrize("part", WRITES)
def test_a_read_only_token_cannot_write(host, part):
    tenant = host.tenant(replace(LOCAL, read_only=True))
    for name in WRITES[part].split():
        with pytest.raises(ForbiddenError, match="read-only"):
            call(getattr(getattr(tenant, part) if part else tenant, name))


def test_what_is_the_operators_does_not_exist_on_a_tenant(host):
    tenant = host.tenant(LOCAL)
    closed = "sync watch namespace focus tokens services with_services path location export_archive close"
    assert not [name for name in closed.split() if hasattr(tenant, name)]
    assert not [name for name in ("folders", "held_out", "admit") if hasattr(tenant.inventory, name)]
    for wrapper in (tenant, *(getattr(tenant, part) for part in PARTS)):
        for name, method in methods_of(type(wrapper)).items():
            assert not {"folder", "repair"} & set(inspect.signature(method).parameters), name


def test_a_path_is_refused_as_a_source(host, tmp_path):
    tenant = host.tenant(LOCAL)
    for source in (tmp_path, str(tmp_path), [str(tmp_path)], f"git+{tmp_path.as_uri()}"):
        for method in (tenant.add, tenant.take_in):
            with pytest.raises(ForbiddenError, match="not name a path"):
                method(source)


def test_every_handle_stays_in_the_tokens_namespace(host, book):
    tenant = host.tenant(replace(LOCAL, namespace="acme"))
    tenant.scope("actor", actor_id="a").collection("c").handle().put_many([{"doc_id": "d", "text": "x"}])
    for namespace, found in (("acme", True), ("default", False)):
        assert book.namespace(namespace).scope("actor", actor_id="a").collection("c").get("d").found is found
