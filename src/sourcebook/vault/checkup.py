"""Adds the vault's checks to what `doctor` found in the store."""

from sourcebook.core.book import Sourcebook
from sourcebook.records import Gap, Health
from sourcebook.vault.layout import Vault

_ALREADY_REPORTED = "managed_sources"


def with_vault_checks(book: Sourcebook, health: Health, repair: bool) -> Health:
    """Return `health` with the vault's problems added, if anything was ever compiled or staged."""
    vault = Vault(book)
    if not vault.graph_path.exists() and not (vault.state / "analyses").exists():
        return health
    from sourcebook.vault.health import doctor_vault

    found = doctor_vault(vault, repair)
    problems = [
        Gap(f"vault_{advice.source_check_id}", found.root_dir, f"{advice.summary} Run `{advice.command}`.")
        for advice in found.recommendations
        if advice.source_check_id != _ALREADY_REPORTED
    ]
    repaired = [f"the vault's {name}" for name in found.repaired]
    return Health(
        health.healthy and not problems, health.problems + problems, health.notes, health.repaired + repaired
    )
