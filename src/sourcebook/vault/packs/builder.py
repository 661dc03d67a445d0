"""Builds, lists and reads context packs."""

from collections.abc import Callable, Iterable
from itertools import chain

from sourcebook.records import Gap
from sourcebook.text.limits import check_count
from sourcebook.vault.compiler.current import is_pin_current
from sourcebook.vault.graph.traversal import walk
from sourcebook.vault.layout import Vault
from sourcebook.vault.markdown.markup import estimate_tokens
from sourcebook.vault.markdown.outline import brief
from sourcebook.vault.names import now
from sourcebook.vault.packs import candidates
from sourcebook.vault.packs.render import pack_page, render_item, render_pack
from sourcebook.vault.queries import document_named, graph_index
from sourcebook.vault.storage.packs import (
    DEFAULT_BUDGET,
    MIN_BUDGET,
    PACKS,
    BuiltPack,
    OmittedItem,
    Pack,
    PackFormat,
    PackItem,
    PackSummary,
)
from sourcebook.vault.storage.record_store import require_text
from sourcebook.vault.storage.sessions import record_session

TOKENS_PER_PASSAGE = 150
MIN_PASSAGES, MAX_PASSAGES = 10, 50
SHORTEST_EXCERPT = 40
SHRINK = 0.9

Cost = Callable[[Pack, str], int]
"""The tokens that a pack takes from its budget, given its rendered text."""


def build_context_pack(
    vault: Vault,
    goal: str,
    target: str | None = None,
    budget_tokens: int = DEFAULT_BUDGET,
    form: PackFormat = "markdown",
    doc_id: str | None = None,
    cost: Cost = lambda _, text: estimate_tokens(text),
) -> BuiltPack:
    """Build and save a pack. `target` is a node, page or file to start from; if unknown, it is a gap."""
    goal, doc_id = require_text("goal", goal), document_named(vault, doc_id)
    check_count("budgetTokens", budget_tokens, MIN_BUDGET)
    count = min(max(budget_tokens // TOKENS_PER_PASSAGE, MIN_PASSAGES), MAX_PASSAGES)
    hits, gaps = candidates.matching(vault, goal, count, doc_id)
    index = graph_index(vault, doc_id)  # After the search, which reads changed files again.
    walked, node = walk(index, goal, hits), index.resolve(target) if target else None
    if target and not node:
        gaps = [
            *gaps,
            Gap("unknown_target", target, "No node, page or file has this name, so it was not used."),
        ]
    found = [
        *(candidates.target_items(vault, index, node, goal, doc_id) if node else ()),
        *(() if doc_id else candidates.task_items(vault, goal, target)),
        *candidates.passage_items(index, hits, goal, 100, "A passage that matches the goal."),
        *candidates.walked_items(index, walked),
    ]
    with vault.lock("packs"):
        time = now()
        pack = Pack(
            id=PACKS.new_id(vault, time, goal),
            title=f"Context Pack: {brief(goal)}",
            goal=goal,
            target=target,
            created_at=time,
            format=form,
            budget_tokens=budget_tokens,
            graph_query=walked,
            gaps=gaps,
        )
        text = _fill(pack, found, cost)
        PACKS.write(vault, pack, pack_page(pack))
    record_session(vault, "context", goal, {"context_pack_id": pack.id, "source_ids": pack.citations})
    return BuiltPack(
        pack=pack, artifact_path=pack.artifact_path, markdown_path=pack.markdown_path, rendered=text
    )


def list_context_packs(vault: Vault) -> list[PackSummary]:
    """List the packs, newest first."""
    return [
        PackSummary(**dict(pack), item_count=len(pack.items), omitted_count=len(pack.omitted_items))
        for pack in PACKS.all(vault)
    ]


def read_context_pack(vault: Vault, pack_id: str) -> Pack:
    """Read a pack, marking as `stale` each passage that has since been changed or deleted."""
    pack = PACKS.read(vault, pack_id)
    for item in pack.items:
        if item.pin and not is_pin_current(vault, item.pin):
            item.freshness = "stale"
    return pack


def _fill(pack: Pack, found: list[PackItem], cost: Cost) -> str:
    """Add items to the pack, best first, as long as the rendered text fits the budget. Return that text."""
    best: dict[str, PackItem] = {}
    for item in sorted(found, key=lambda item: -item.score):
        best.setdefault(item.id, _measured(item))
    omissions = {name: OmittedItem(**item.model_dump(exclude={"reason"})) for name, item in best.items()}

    def text_with(items: list[PackItem]) -> str:
        taken = {item.id for item in items}
        pack.set_items(items, [one for name, one in omissions.items() if name not in taken])
        return render_pack(pack, pack.format)

    def fits(items: list[PackItem]) -> bool:
        return cost(pack, text_with(items)) <= pack.budget_tokens

    kept: list[PackItem] = []
    for item in best.values():
        # Only the first excerpt may be shortened. After that, a whole one beats a fragment.
        has_excerpt = any(taken.excerpt for taken in kept)
        forms = [item] if has_excerpt else chain([item], _shortened_versions(item, pack.goal))
        kept = next(([*kept, one] for one in forms if fits([*kept, one])), kept)
    text = text_with(kept)
    pack.set_related_ids()
    pack.estimated_tokens = estimate_tokens(text)
    return text


def _shortened_versions(item: PackItem, goal: str) -> Iterable[PackItem]:
    whole = item.excerpt or ""
    chars = len(whole)
    while (chars := int(chars * SHRINK)) >= SHORTEST_EXCERPT:
        yield _measured(item.model_copy(update={"excerpt": candidates.excerpt_of(whole, goal, chars)}))


def _measured(item: PackItem) -> PackItem:
    item.estimated_tokens = estimate_tokens(render_item(item))
    return item
