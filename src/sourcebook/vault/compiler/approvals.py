"""Approval bundles: page changes that a compile stages, for a person to accept or reject."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from sourcebook.errors import InvalidArgumentError, NotFoundError, StoreError
from sourcebook.text.hashes import hash_of
from sourcebook.text.limits import check_text
from sourcebook.vault.compiler import rejections
from sourcebook.vault.compiler.assembly import holding_back, is_navigation
from sourcebook.vault.compiler.derived_files import tracked
from sourcebook.vault.compiler.publisher import Change, changes, publish, publish_graph, read_wiki
from sourcebook.vault.graph import files
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.layout import Vault, text_of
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
    status: Literal["pending", "accepted", "rejected", "superseded"] = "pending"
    source_ids: list[str]
    next_path: str | None = None
    previous_path: str | None = None
    edited_by_hand: bool
    change_hash: str
    """A hash of the staged text, together with the live text if that was edited by hand."""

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
    superseded_count: int
    notes: str | None = None


class Approval(ApprovalSummary):
    entries: list[EntryWithDiff]


class ReviewResult(ApprovalSummary):
    updated_entries: list[str]


def bundle_folder(vault: Vault, approval_id: str) -> Path:
    return vault.state / "approvals" / approval_id


def needs_review(change: Change) -> bool:
    """The index and the graph's pages follow the pages that are accepted, and so do pins and frontmatter."""
    return change.overwrites_edit or (change.is_visible and not is_navigation(change.path))


def stage(vault: Vault, found: Sequence[Change], graph: Graph | None) -> str | None:
    """Stage the changes in a bundle and return its id. Earlier bundles are closed.

    The newest bundle is reused if the same changes are pending in it.
    """
    reviewed, bundles = list(filter(needs_review, found)), _read_bundles(vault)
    entries = list(map(_entry, reviewed))
    if bundles and entries:
        pending = [entry.change_hash for entry in bundles[0].entries if entry.status == "pending"]
        same = pending == [entry.change_hash for entry in entries]
        if same and _read_staged(vault, bundles[0], _GRAPH) == (graph and graph.to_json(indent=None)):
            return bundles[0].approval_id
    for bundle in bundles:
        _close(vault, bundle)
    _delete_staged(vault, bundles)
    if not entries:
        return None
    time = now()
    name = unique(f"compile-{stamp(time)}", lambda name: bundle_folder(vault, name).exists())
    texts = {f"wiki/{one.path}": one.new for one in found} | {f"before/{c.path}": c.old for c in reviewed}
    for path, text in texts.items():
        if text is not None:
            vault.write(bundle_folder(vault, name) / path, text, durable=False)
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
        if diff and (old or new):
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
        else:
            rejections.add(vault, (_change(vault, bundle, entry) for entry in chosen))
            # What needed no review follows the last decision, if there is a wiki for it to go into.
            if vault.graph_path.exists() and all(entry.status != "pending" for entry in bundle.entries):
                _apply(vault, bundle, [])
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
    """Publish the staged wiki, but for the pages that are not accepted and the links to them."""
    present, live = read_wiki(vault), files.load(vault) or Graph()
    folder = bundle_folder(vault, bundle.approval_id)
    staged = {name: text_of(path) or "" for name, path in vault.files(folder / "wiki", ".md").items()}
    applied = [Change(entry.path, present.get(entry.path), staged.get(entry.path)) for entry in entries]
    for entry, change in zip(entries, applied, strict=True):
        if (change.overwrites_edit or change.new is None) and _hash(change) != entry.change_hash:
            raise _conflict(f"{entry.path} was edited")
    if outdated := _outdated_page(vault, applied):
        raise _conflict(f"A source of {outdated} was changed or deleted")
    held = {entry.path for entry in bundle.entries if entry.status != "accepted"}
    wiki = holding_back(_staged_graph(vault, bundle) or live, present | staged, live, present, held)
    replaced = [change.path for change in applied if change.overwrites_edit]
    for path in replaced:
        vault.write(folder / "replaced" / path, present[path])
    found = (one for one in changes(present, wiki.texts) if not one.overwrites_edit or one.path in replaced)
    publish(vault, found, f"Accepted from {bundle.approval_id}")
    publish_graph(vault, wiki)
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


def _entry(change: Change) -> ApprovalEntry:
    pages = [page_of(change.path, parse(text)[0]) for text in (change.old, change.new) if text is not None]
    page = pages[-1]
    return ApprovalEntry(
        page_id=page.id,
        title=page.title,
        kind=page.kind,
        change_type="create" if change.old is None else "delete" if change.new is None else "update",
        source_ids=sorted({name for one in pages for name in one.source_ids}),
        next_path=None if change.new is None else change.path,
        previous_path=None if change.old is None else change.path,
        edited_by_hand=change.overwrites_edit,
        change_hash=_hash(change),
    )


def _hash(change: Change) -> str:
    return hash_of(repr((change.path, change.old if change.overwrites_edit else None, change.new)))[:16]


def _change(vault: Vault, bundle: Bundle, entry: ApprovalEntry) -> Change:
    """Return the change as it was staged. A released bundle did not keep the text before it."""
    old, new = (_read_staged(vault, bundle, f"{side}/{entry.path}") for side in ("before", "wiki"))
    return Change(
        entry.path, old or (vault.read(vault.wiki, entry.path) if entry.status == "pending" else None), new
    )


def _close(vault: Vault, bundle: Bundle) -> None:
    if pending := [entry for entry in bundle.entries if entry.status == "pending"]:
        for entry in pending:
            entry.status = "superseded"
        bundle.notes = " ".join(filter(None, [bundle.notes, "A later compile superseded what was pending."]))
        _save(vault, bundle)


def _delete_staged(vault: Vault, bundles: list[Bundle]) -> None:
    """Delete staged texts, but those of decided changes whose sources still exist, and `replaced` pages.

    This scans the files and not the manifests, because a killed compile leaves texts without a manifest.
    """
    sources = vault.source_hashes().keys()
    kept = {
        f"{bundle.approval_id}/{side}/{entry.path}"
        for bundle in bundles
        for entry in bundle.entries
        if entry.status != "superseded" and entry.source_ids and sources >= set(entry.source_ids)
        for side in ("before", "wiki")
    }
    for name, path in vault.files(vault.state / "approvals", "").items():
        if name.partition("/")[2].startswith(("wiki/", "before/", "state/")) and name not in kept:
            vault.delete(path)


def _summary_fields(bundle: Bundle) -> dict[str, Any]:
    counts = Counter(entry.status for entry in bundle.entries)
    return bundle.model_dump(by_alias=False, exclude={"entries"}) | {
        "entry_count": len(bundle.entries),
        **{f"{status}_count": counts[status] for status in ("pending", "accepted", "rejected", "superseded")},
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
