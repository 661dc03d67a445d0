"""Approval bundles: page changes that a compile stages, for a person to accept or reject."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from sourcebook.errors import InvalidArgumentError, NotFoundError, StoreError
from sourcebook.text.hashes import hash_of
from sourcebook.text.limits import check_text
from sourcebook.vault.compiler.derived_files import tracked
from sourcebook.vault.compiler.publisher import Change, publish, publish_graph
from sourcebook.vault.graph import files
from sourcebook.vault.graph.builder import build_graph
from sourcebook.vault.graph.index import GraphIndex
from sourcebook.vault.graph.records import Graph, Node
from sourcebook.vault.graph.report import report_of
from sourcebook.vault.layout import Vault
from sourcebook.vault.markdown.diffs import Diff, diff_of
from sourcebook.vault.markdown.page_file import page_of, parse
from sourcebook.vault.names import now, stamp, unique
from sourcebook.vault.records import PageKind, VaultRecord
from sourcebook.vault.storage import page_index
from sourcebook.vault.storage.sessions import record_session

_MANIFEST, _GRAPH = "manifest.json", "state/graph.json"


class ApprovalEntry(VaultRecord):
    page_id: str
    title: str
    kind: PageKind
    change_type: Literal["create", "update", "delete"]
    status: Literal["pending", "accepted", "rejected"] = "pending"
    source_ids: list[str]
    next_path: str | None = None
    previous_path: str | None = None
    edited_by_hand: bool
    change_hash: str
    """A hash of the live text and the staged text together."""

    @property
    def path(self) -> str:
        return self.next_path or self.previous_path or ""


class EntryWithDiff(ApprovalEntry):
    current_content: str | None
    staged_content: str | None
    change_summary: str | None = None
    diff: str | None = None
    structured_diff: Diff | None = None


class Bundle(VaultRecord):
    approval_id: str
    created_at: str
    notes: str | None = None
    entries: list[ApprovalEntry]


class ApprovalSummary(VaultRecord):
    approval_id: str
    created_at: str
    bundle_type: str = "compile"
    title: str = "Compile"
    entry_count: int
    pending_count: int
    accepted_count: int
    rejected_count: int
    notes: str | None = None


class Approval(ApprovalSummary):
    entries: list[EntryWithDiff]


class ReviewResult(ApprovalSummary):
    updated_entries: list[str]


def bundle_folder(vault: Vault, approval_id: str) -> Path:
    return vault.state / "approvals" / approval_id


def stage(vault: Vault, changes: Sequence[Change], graph: Graph | None) -> str | None:
    """Stage the changes in a bundle and return its id. Earlier bundles are closed and their texts deleted.

    The newest bundle is reused if it has the same changes, so a rejected overwrite is not proposed again.
    """
    entries, bundles = list(map(_entry, changes)), _read_bundles(vault)
    if bundles and entries:
        newest = bundles[0]
        open_ = (e for e in newest.entries if e.status == "pending" or (e.status == "rejected" and not graph))
        same = [entry.change_hash for entry in open_] == [entry.change_hash for entry in entries]
        if same and _read_staged(vault, newest, _GRAPH) == (graph and graph.to_json(indent=None)):
            return newest.approval_id
    for bundle in bundles:
        _close(vault, bundle)
    _delete_staged(vault)
    if not entries:
        return None
    time = now()
    name = unique(f"compile-{stamp(time)}", lambda name: bundle_folder(vault, name).exists())
    for change in changes:
        if change.new is not None:
            vault.write(bundle_folder(vault, name) / "wiki" / change.path, change.new, durable=False)
    if graph:
        vault.write(bundle_folder(vault, name) / _GRAPH, graph.to_json(indent=None))
    _save(vault, Bundle(approval_id=name, created_at=time, entries=entries))
    return name


def list_approvals(vault: Vault) -> list[ApprovalSummary]:
    """List the bundles, newest first."""
    return [ApprovalSummary(**_summary_fields(bundle)) for bundle in _read_bundles(vault)]


def read_approval(vault: Vault, approval_id: str, diff: bool = True) -> Approval:
    bundle, entries = _read_bundle(vault, approval_id), []
    for entry in bundle.entries:
        _, old, new = _change(vault, bundle, entry)
        detailed = EntryWithDiff(**dict(entry), current_content=old, staged_content=new)
        if diff and entry.status == "pending":
            detailed.diff, detailed.structured_diff = diff_of(entry.path, old or "", new or "")
            detailed.change_summary = detailed.structured_diff.summary()
        entries.append(detailed)
    return Approval(**_summary_fields(bundle), entries=entries)


def review_decision(
    vault: Vault,
    approval_id: str,
    decision: str,
    targets: Sequence[str] | None = None,
    notes: str | None = None,
) -> ReviewResult:
    """Accept or reject pending entries. If any of them conflicts, none is applied.

    `targets` are page ids or paths. The default is every pending entry.
    """
    if decision not in ("accept", "reject"):
        raise InvalidArgumentError(f"The decision must be accept or reject, not {decision!r}.")
    with tracked(vault):
        bundle = _read_bundle(vault, approval_id)
        chosen = _pending(bundle, targets or ())
        bundle.notes = check_text("notes", notes) if notes else bundle.notes
        for entry in chosen:
            entry.status = "accepted" if decision == "accept" else "rejected"
        if decision == "accept":
            _apply(vault, bundle, chosen)
        _save(vault, bundle)
        page_ids = [entry.page_id for entry in chosen]
        record_session(vault, "review", f"{decision} {approval_id}", {"pages": len(chosen), "notes": notes})
    return ReviewResult(**_summary_fields(bundle), updated_entries=page_ids)


def _pending(bundle: Bundle, targets: Sequence[str]) -> list[ApprovalEntry]:
    pending = [entry for entry in bundle.entries if entry.status == "pending"]
    named = {name: entry for entry in pending for name in (entry.page_id, entry.path, f"wiki/{entry.path}")}
    if missing := [target for target in targets if target not in named]:
        raise NotFoundError(f"No pending entries of {bundle.approval_id} match: {', '.join(missing)}")
    if not pending:
        raise NotFoundError(
            f"No pending entries are left in {bundle.approval_id}. {bundle.notes or ''}".strip()
        )
    return list({named[target].path: named[target] for target in targets}.values()) or pending


def _apply(vault: Vault, bundle: Bundle, entries: list[ApprovalEntry]) -> None:
    applied = [_change(vault, bundle, entry) for entry in entries]
    for entry, change in zip(entries, applied, strict=True):
        is_done = change.old == change.new and (change.new is not None or entry.change_type == "delete")
        if not is_done and _hash(change) != entry.change_hash:
            raise _conflict(f"{entry.path} was edited")
    if outdated := _outdated_page(vault, applied):
        raise _conflict(f"A source of {outdated} was changed or deleted")
    held = {entry.page_id for entry in bundle.entries if entry.status != "accepted"}
    graph = (staged := _staged_graph(vault, bundle)) and _merged(staged, files.load(vault) or Graph(), held)
    for change in applied:
        if change.overwrites_edit:
            vault.write(bundle_folder(vault, bundle.approval_id) / "replaced" / change.path, change.old or "")
    publish(vault, applied, f"Accepted from {bundle.approval_id}")
    if graph:
        publish_graph(vault, graph, report_of(GraphIndex(graph)))
    page_index.refresh(vault)


def _staged_graph(vault: Vault, bundle: Bundle) -> Graph | None:
    text = _read_staged(vault, bundle, _GRAPH)
    try:
        return None if text is None else Graph.model_validate_json(text)
    except ValidationError as error:
        raise StoreError(
            f"{bundle_folder(vault, bundle.approval_id) / _GRAPH} is damaged, so nothing was accepted. "
            "Stage again with `sourcebook compile --approve`."
        ) from error


def _conflict(what: str) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"Conflict: {what} after this bundle was staged, so nothing was accepted. "
        "Stage again with `sourcebook compile --approve`, or accept other pages by name."
    )


def _outdated_page(vault: Vault, applied: list[Change]) -> str | None:
    """Return the path of a staged page whose sources have changed since it was staged, if there is one."""
    hashes = vault.source_hashes()
    pages = (page_of(change.path, parse(change.new)[0]) for change in applied if change.new)
    return next((page.path for page in pages if page.source_semantic_hashes.items() - hashes.items()), None)


def _merged(staged: Graph, live: Graph, held: set[str]) -> Graph:
    """Return the staged graph, except that the `held` pages keep their live nodes and outgoing edges."""
    if not held:
        return staged
    nodes, edges, pages, sources = list[Node](), [], [], []
    for graph, is_held in ((staged, False), (live, True)):
        own = {node.id: node.model_copy() for node in graph.nodes if (node.page_id in held) == is_held}
        nodes += own.values()
        edges += [edge for edge in graph.edges if edge.source in own]
        pages += [page for page in graph.pages if (page.id in held) == is_held]
        sources += [source for source in graph.sources if f"source:{source.source_id}" in own]
    merged = build_graph(nodes, edges, [community.node_ids for community in staged.communities])
    merged.generated_at, merged.pages, merged.sources = staged.generated_at, pages, sources
    return merged


def _entry(change: Change) -> ApprovalEntry:
    page = page_of(change.path, parse(change.new or change.old or "")[0])
    return ApprovalEntry(
        page_id=page.id,
        title=page.title,
        kind=page.kind,
        change_type="create" if change.old is None else "delete" if change.new is None else "update",
        source_ids=page.source_ids,
        next_path=None if change.new is None else change.path,
        previous_path=None if change.old is None else change.path,
        edited_by_hand=change.overwrites_edit,
        change_hash=_hash(change),
    )


def _hash(change: Change) -> str:
    return hash_of(repr(tuple(change)))[:16]


def _change(vault: Vault, bundle: Bundle, entry: ApprovalEntry) -> Change:
    staged = _read_staged(vault, bundle, f"wiki/{entry.path}")
    return Change(entry.path, vault.read(vault.wiki, entry.path), staged)


def _close(vault: Vault, bundle: Bundle) -> None:
    if pending := [entry for entry in bundle.entries if entry.status == "pending"]:
        for entry in pending:
            entry.status = "rejected"
        bundle.notes = "A later compile superseded it."
        _save(vault, bundle)


def _delete_staged(vault: Vault) -> None:
    """Delete staged texts, which may quote a deleted source. The user's `replaced` pages are kept.

    This scans the files and not the manifests, because a killed compile leaves texts without a manifest.
    """
    for name, path in vault.files(vault.state / "approvals", "").items():
        if name.partition("/")[2].startswith(("wiki/", "state/")):
            vault.delete(path)


def _summary_fields(bundle: Bundle) -> dict[str, Any]:
    counts = Counter(entry.status for entry in bundle.entries)
    return bundle.model_dump(by_alias=False, exclude={"entries"}) | {
        "entry_count": len(bundle.entries),
        **{f"{status}_count": counts[status] for status in ("pending", "accepted", "rejected")},
    }


def _read_bundles(vault: Vault) -> list[Bundle]:
    names = vault.files(vault.state / "approvals", _MANIFEST)
    newest_first = sorted({name.split("/")[0] for name in names}, reverse=True)
    return [_read_bundle(vault, approval_id) for approval_id in newest_first]


def _read_bundle(vault: Vault, approval_id: str) -> Bundle:
    text = vault.read(vault.state / "approvals", f"{check_text('approvalId', approval_id)}/{_MANIFEST}")
    if text is None:
        raise NotFoundError(
            f"Approval bundle not found: {approval_id}. Purging a document discards the bundles; "
            "`sourcebook review` lists those that there are now."
        )
    try:
        return Bundle.model_validate_json(text).model_copy(update={"approval_id": approval_id})
    except ValidationError as error:
        raise StoreError(f"{bundle_folder(vault, approval_id)} is damaged. Delete that folder.") from error


def _read_staged(vault: Vault, bundle: Bundle, name: str) -> str | None:
    return vault.read(bundle_folder(vault, bundle.approval_id), name)


def _save(vault: Vault, bundle: Bundle) -> None:
    vault.write(bundle_folder(vault, bundle.approval_id) / _MANIFEST, bundle.to_json())
