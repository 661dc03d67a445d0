"""Adds the vault's checks to what `doctor` found in the store."""

from sourcebook.core.book import Sourcebook
from sourcebook.records import Gap, Health
from sourcebook.vault.layout import Vault

_IN_THE_STORES_REPORT = "managed_sources"


def with_vault_checks(book: Sourcebook, health: Health, repair: bool) -> Health:
    """Where nothing was ever compiled or staged there is no vault, and nothing to check."""
    vault = Vault(book)
    if not vault.graph_path.exists() and not (vault.state / "analyses").exists():
        return health
    from sourcebook.vault.health import doctor_vault

    found = doctor_vault(vault, repair)
    problems = [
        Gap(f"vault_{one.source_check_id}", found.root_dir, f"{one.summary} Run `{one.command}`.")
        for one in found.recommendations
        if one.source_check_id != _IN_THE_STORES_REPORT
    ]
    repaired = [f"the vault's {name}" for name in found.repaired]
    return Health(
        health.healthy and not problems, health.problems + problems, health.notes, health.repaired + repaired
    )
