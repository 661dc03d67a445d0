"""`sourcebook context` and `sourcebook task`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sourcebook.interfaces.cli import options
from sourcebook.interfaces.cli.vault.decorator import Printout, group, on_vault, or_else

if TYPE_CHECKING:
    from sourcebook.vault import Vault

Id = Annotated[str, typer.Argument(metavar="ID")]
Target = Annotated[str | None, typer.Option(metavar="NAME", help="A node, page or file to start from.")]
Budget = Annotated[int, typer.Option(min=200, metavar="TOKENS", help="The most that a pack's text takes.")]
Form = Annotated[Literal["markdown", "json", "llms"], typer.Option("--format", help="The text's form.")]
PackId = Annotated[str | None, typer.Option("--pack", metavar="ID", help="A context pack to attach.")]
Text = Annotated[str | None, typer.Option(metavar="TEXT")]


@on_vault
def list_packs(vault: "Vault") -> Printout:
    """List the packs, the newest first."""
    from sourcebook.vault.packs.builder import list_context_packs

    found = list_context_packs(vault)
    rows = ((one.id, one.estimated_tokens, one.item_count, one.omitted_count) for one in found)
    return Printout(
        found, or_else(found, "There are no context packs."), ("ID", "Tokens", "Items", "Omitted"), rows
    )


context = group("context", "Pack what an agent needs for a goal into a budget of tokens.", list_packs)
context.command("list")(list_packs)


@context.command("build")
@on_vault
def build(
    vault: "Vault",
    goal: str,
    target: Target = None,
    budget: Budget = 8000,
    form: Form = "markdown",
    doc_id: options.DocId = None,
) -> Printout:
    """Build a pack, save it, and print its text."""
    from sourcebook.vault.packs.builder import build_context_pack

    built = build_context_pack(vault, goal, target, budget, form, doc_id)
    return Printout(built, [built.rendered])


@context.command("show")
@on_vault
def show_pack(vault: "Vault", pack_id: Id) -> Printout:
    """Print a saved pack."""
    from sourcebook.vault.packs.builder import read_context_pack
    from sourcebook.vault.packs.render import render_pack, stale_warnings

    pack = read_context_pack(vault, pack_id)
    return Printout(pack, [render_pack(pack, pack.format), *stale_warnings(pack)])


@on_vault
def list_tasks(vault: "Vault") -> Printout:
    """List the tasks, the latest update first."""
    from sourcebook.vault.tasks import ledger

    found = ledger.list_tasks(vault)
    rows = ((one.id, one.status, one.goal) for one in found)
    return Printout(found, or_else(found, "There are no tasks."), ("ID", "Status", "Goal"), rows)


task = group("task", "Keep a ledger of a piece of work, and hand it on.", list_tasks)
task.command("list")(list_tasks)


@task.command("start")
@on_vault
def start(
    vault: "Vault",
    goal: str,
    target: Target = None,
    budget: Budget = 8000,
    agent: Text = None,
    pack: PackId = None,
) -> Printout:
    """Open a ledger, with a new context pack unless one is named. Prints its id."""
    from sourcebook.vault.tasks.ledger import start_task

    written = start_task(vault, goal, target, budget, agent, pack)
    return Printout(written, [written.task.id])


@task.command("update")
@on_vault
def update(
    vault: "Vault",
    task_id: Id,
    note: Text = None,
    decision: Text = None,
    changed_path: Text = None,
    git_ref: Text = None,
    pack: PackId = None,
    status: Literal["active", "blocked", "completed", "archived"] | None = None,
) -> Printout:
    """Append to a ledger, or change its status."""
    from sourcebook.vault.tasks.ledger import update_task

    written = update_task(
        vault,
        task_id,
        note=note,
        decision=decision,
        changed_path=changed_path,
        git_ref=git_ref,
        context_pack_id=pack,
        status=status,
    )
    return Printout(written, [f"Updated {written.markdown_path}"])


@task.command("finish")
@on_vault
def finish(vault: "Vault", task_id: Id, outcome: str, follow_up: Text = None) -> Printout:
    """Record the outcome, and mark the task completed."""
    from sourcebook.vault.tasks.ledger import finish_task

    written = finish_task(vault, task_id, outcome, follow_up)
    return Printout(written, [f"Completed {written.markdown_path}"])


@task.command("show")
@on_vault
def show_task(vault: "Vault", task_id: Id) -> Printout:
    """Print a ledger."""
    from sourcebook.vault.tasks.ledger import read_task
    from sourcebook.vault.tasks.render import handoff

    found = read_task(vault, task_id)
    return Printout(found, [handoff(found, {}, "markdown")])


@task.command("resume")
@on_vault
def resume(vault: "Vault", task_id: Id, form: Form = "markdown") -> Printout:
    """Print a ledger with its context packs, for whoever takes the work over."""
    from sourcebook.vault.tasks.ledger import resume_task

    found = resume_task(vault, task_id, form)
    return Printout(found, [found.rendered])
