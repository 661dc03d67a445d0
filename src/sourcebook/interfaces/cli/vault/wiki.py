"""`sourcebook compile`, `lint` and `review`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sourcebook.errors import NotFoundError
from sourcebook.interfaces.cli.vault.decorator import Printout, commands, group, on_vault, or_else

if TYPE_CHECKING:
    from sourcebook.vault import Vault
    from sourcebook.vault.compiler.pipeline import CompileResult

BundleId = Annotated[str | None, typer.Argument(metavar="[ID]", help="Default: the newest that is pending.")]
Targets = Annotated[
    list[str] | None, typer.Argument(metavar="[PAGE]...", help="Ids or paths. Default: all that are pending.")
]
Notes = Annotated[str | None, typer.Option(metavar="TEXT", help="Kept with the bundle.")]


@commands.command("compile")
@on_vault
def compile_wiki(
    vault: "Vault",
    approve: Annotated[bool, typer.Option("--approve", help="Only stage the changes, for `review`.")] = False,
    max_tokens: Annotated[int | None, typer.Option(min=1000, help="Trim the wiki to this size.")] = None,
) -> Printout:
    """Compile the documents into a cited wiki and a graph, under wiki/ and state/."""
    from sourcebook.vault.compiler.pipeline import compile_vault

    result = compile_vault(vault, approve, max_tokens)
    return Printout(result, _compiled(result, vault.wiki))


def _compiled(result: "CompileResult", wiki: Path) -> Iterator[str]:
    counts = f"Sources: {result.source_count:,}. Pages: {result.page_count:,}"
    yield f"{counts}, {len(result.changed_pages):,} {'staged' if result.staged else 'changed'}."
    if not result.staged:
        yield f"Start at {wiki / 'index.md'}"
    if stats := result.token_stats:
        yield f"Tokens before trimming: {stats.estimated_tokens:,}. Pages dropped: {stats.pages_dropped:,}."
    yield from (f"Edited by hand, so left as it is: {path}" for path in result.conflicts)
    if result.approval_id:
        yield f"To see what waits: sourcebook review show {result.approval_id}"
    yield from (f"Gap ({gap.kind}) {gap.source}: {gap.message}" for gap in result.gaps)


@commands.command("lint")
@on_vault
def lint(vault: "Vault") -> Printout:
    """Find stale pages, broken pins and sources that disagree. Exits 1 on a warning or an error."""
    from sourcebook.vault.lint import lint_vault

    found = lint_vault(vault)
    places = (
        f" {Path(one.page_path).relative_to(vault.out).as_posix()}" if one.page_path else "" for one in found
    )
    lines = [f"{one.severity} {one.code}{at}: {one.message}" for one, at in zip(found, places, strict=True)]
    return Printout(found, lines or ["No findings."], failed=any(one.severity != "info" for one in found))


@on_vault
def list_bundles(vault: "Vault") -> Printout:
    """List the bundles, the newest first."""
    from sourcebook.vault.compiler.approvals import list_approvals

    found = list_approvals(vault)
    rows = (
        (one.approval_id, one.pending_count, one.accepted_count, one.rejected_count, one.superseded_count)
        for one in found
    )
    columns = ("ID", "Pending", "Accepted", "Rejected", "Superseded")
    return Printout(found, or_else(found, "Nothing is staged."), columns, rows)


review = group("review", "List, read, accept or reject the changes that compile has staged.", list_bundles)
review.command("list")(list_bundles)


@review.command("show")
@on_vault
def show(
    vault: "Vault",
    bundle: BundleId = None,
    diff: Annotated[bool, typer.Option(help="Each page's diff.")] = True,
) -> Printout:
    """Print a bundle's entries."""
    from sourcebook.vault.compiler.approvals import read_approval

    found = read_approval(vault, bundle or _newest(vault), diff)
    entries = (f"{one.status} {one.change_type} {one.path}\n{one.diff or ''}" for one in found.entries)
    return Printout(found, (text.rstrip("\n") for text in entries))


@review.command("accept")
@on_vault
def accept(vault: "Vault", bundle: BundleId = None, pages: Targets = None, notes: Notes = None) -> Printout:
    """Apply staged changes."""
    return _decide(vault, "accept", bundle, pages, notes)


@review.command("reject")
@on_vault
def reject(vault: "Vault", bundle: BundleId = None, pages: Targets = None, notes: Notes = None) -> Printout:
    """Turn staged changes down. The live pages stay as they are."""
    return _decide(vault, "reject", bundle, pages, notes)


def _decide(vault: "Vault", decision: str, bundle: str | None, pages: Targets, notes: str | None) -> Printout:
    from sourcebook.vault.compiler.approvals import review_decision

    if bundle and not bundle.startswith("compile-"):  # The id was left out, and this is the first page.
        pages, bundle = [bundle, *(pages or ())], None
    done = review_decision(vault, bundle or _newest(vault), decision, pages, notes)
    return Printout(
        done, [f"{decision.title()}ed: {len(done.updated_entries):,}. Pending: {done.pending_count:,}."]
    )


def _newest(vault: "Vault") -> str:
    from sourcebook.vault.compiler.approvals import list_approvals

    for bundle in list_approvals(vault):
        if bundle.pending_count:
            return bundle.approval_id
    raise NotFoundError("No change is pending. `sourcebook compile --approve` stages changes.")
