"""Health checks of the page index and of the whole vault, with the command that fixes each problem."""

from importlib.metadata import version
from typing import Any, Literal

from sourcebook.errors import NotFoundError, StoreError
from sourcebook.vault.compiler.approvals import list_approvals
from sourcebook.vault.compiler.pipeline import restore
from sourcebook.vault.graph import files
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.layout import Vault
from sourcebook.vault.names import now
from sourcebook.vault.records import VaultRecord
from sourcebook.vault.storage import page_index
from sourcebook.vault.storage.tasks import TASKS

CheckStatus = Literal["ok", "warning", "error"]

_LEVELS: tuple[CheckStatus, ...] = ("ok", "warning", "error")
_REPAIR = "sourcebook doctor --repair"
_COMMANDS = {
    "sourcebook compile": "Compile the wiki and the graph.",
    "sourcebook sync": "Read the files again.",
    "sourcebook review": "Accept or reject the staged changes.",
    _REPAIR: "Rebuild the page index.",
}


class RetrievalStatus(VaultRecord):
    configured: dict[str, Any]
    manifest_path: str
    """The same as `index_path`, since the index itself records which pages it has read."""
    index_path: str
    manifest_exists: bool
    index_exists: bool
    graph_exists: bool
    stale: bool
    page_count: int
    shard_count: int
    warnings: list[str]


class RetrievalHealth(VaultRecord):
    status: RetrievalStatus
    ok: bool
    repaired: bool
    actions: list[str]


class Action(VaultRecord):
    command: str
    description: str


class Check(VaultRecord):
    id: str
    label: str
    status: CheckStatus
    summary: str
    actions: list[Action]


class Recommendation(Action):
    id: str
    label: str
    summary: str
    priority: Literal["high", "medium"]
    status: CheckStatus
    source_check_id: str
    safe_action: str | None


class VaultHealth(VaultRecord):
    ok: bool
    status: CheckStatus
    generated_at: str
    root_dir: str
    version: str
    counts: dict[str, int]
    checks: list[Check]
    recommendations: list[Recommendation]
    repaired: list[str]


def retrieval_status(vault: Vault) -> RetrievalStatus:
    restore(vault)
    path, stale, compiled = page_index.path_of(vault), page_index.is_stale(vault), vault.graph_path.is_file()
    warnings = [] if compiled else ["Nothing is compiled yet."]
    warnings += ["The page index is missing or behind."] if stale else []
    return RetrievalStatus(
        configured={"backend": "sqlite", "shardSize": 25000, "hybrid": False, "rerank": False},
        manifest_path=str(path),
        index_path=str(path),
        manifest_exists=path.exists(),
        index_exists=path.exists(),
        graph_exists=compiled,
        stale=stale,
        page_count=len(vault.page_files()),
        shard_count=path.exists(),
        warnings=warnings,
    )


def rebuild_retrieval(vault: Vault) -> RetrievalStatus:
    restore(vault)
    if not vault.graph_path.is_file():
        raise NotFoundError("There is no graph to index. Run `sourcebook compile` first.")
    page_index.refresh(vault, rebuild=True)
    return retrieval_status(vault)


def doctor_retrieval(vault: Vault, repair: bool = False) -> RetrievalHealth:
    found = retrieval_status(vault)
    repaired = repair and found.stale and found.graph_exists
    status = rebuild_retrieval(vault) if repaired else found
    return RetrievalHealth(
        status=status, ok=not status.warnings, repaired=repaired, actions=["rebuild"] * found.stale
    )


def doctor_vault(vault: Vault, repair: bool = False) -> VaultHealth:
    """Check the vault. `repair` rebuilds the page index, and changes nothing else."""
    retrieval = doctor_retrieval(vault, repair)
    try:
        graph, problem = files.load(vault), "Nothing is compiled yet."
    except StoreError as error:
        graph, problem = None, str(error)
    known, hashes, inventory = graph or Graph(), vault.source_hashes(), vault.book.inventory
    pending = sum(bundle.pending_count for bundle in list_approvals(vault))
    unread = [f"{gap.source}: {gap.message}" for gap in inventory.gaps()]
    changed_count = len(
        dict(hashes.items() ^ {(source.source_id, source.semantic_hash) for source in known.sources})
    )
    checks = [
        _check("workspace", f"The vault is in {vault.out}."),
        _check("graph", "The graph can be read.", "" if graph else problem, "sourcebook compile", "error"),
        _check("retrieval", "The page index is current.", " ".join(retrieval.status.warnings), _REPAIR),
        _check("managed_sources", "Every source was read.", " ".join(unread[:3]), "sourcebook sync"),
        _check("review", "Nothing waits.", _count_message("Changes that wait", pending), "sourcebook review"),
        _check(
            "watch",
            "The wiki is current.",
            _count_message("Sources that changed", changed_count),
            "sourcebook compile",
        ),
        _check("migration", "A vault needs none: compile rewrites what is outdated."),
    ]
    urgent_first = sorted(checks, key=lambda check: -_LEVELS.index(check.status))
    return VaultHealth(
        ok=urgent_first[0].status == "ok",
        status=urgent_first[0].status,
        generated_at=now(),
        root_dir=str(vault.root),
        version=version("sourcebook"),
        counts={
            "sources": len(hashes),
            "managedSources": len(inventory.folders()),
            "pages": len(known.pages),
            "nodes": len(known.nodes),
            "edges": len(known.edges),
            "approvalsPending": pending,
            "candidates": 0,
            "tasks": len(TASKS.names(vault)),
            "pendingSemanticRefresh": changed_count,
        },
        checks=checks,
        recommendations=[
            _recommendation(check, action) for check in urgent_first for action in check.actions
        ],
        repaired=["retrieval"] * retrieval.repaired,
    )


def _count_message(what: str, count: int) -> str:
    return f"{what}: {count:,}." if count else ""


def _check(
    name: str, ok_summary: str, problem: str = "", command: str = "", level: CheckStatus = "warning"
) -> Check:
    return Check(
        id=name,
        label=name.replace("_", " ").capitalize(),
        status=level if problem else "ok",
        summary=problem or ok_summary,
        actions=[Action(command=command, description=_COMMANDS[command])] if problem else [],
    )


def _recommendation(check: Check, action: Action) -> Recommendation:
    return Recommendation(
        **dict(action),
        id=f"{check.id}:{action.command}",
        label=check.label,
        summary=check.summary,
        priority="high" if check.status == "error" else "medium",
        status=check.status,
        source_check_id=check.id,
        safe_action="doctor:repair" if action.command == _REPAIR else None,
    )
