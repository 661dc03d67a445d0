"""Logs each compile, query, lint, context or review run. The records hold ids, never passages."""

from collections.abc import Mapping
from typing import Any

from sourcebook.vault.layout import Vault
from sourcebook.vault.markdown.markup import escape
from sourcebook.vault.markdown.page_file import with_frontmatter
from sourcebook.vault.names import now, slug, stamp, unique


def record_session(vault: Vault, operation: str, title: str, facts: Mapping[str, Any]) -> str:
    """Write `state/sessions/<stamp>-<operation>-<slug>.md`, and return its name. `facts` are JSON values."""
    folder, time = vault.state / "sessions", now()
    with vault.lock("sessions"):
        name = unique(f"{stamp(time)}-{operation}-{slug(title)}", lambda n: (folder / f"{n}.md").exists())
        fields = {"session_id": name, "operation": operation, "title": title, "finished_at": time, **facts}
        text = with_frontmatter(fields, f"# {operation.capitalize()}: {escape(title)}")
        vault.write(folder / f"{name}.md", text, durable=False)
    return f"{name}.md"


def list_sessions(vault: Vault) -> list[str]:
    return list(vault.files(vault.state / "sessions", ".md"))


def read_session(vault: Vault, name: str) -> str | None:
    return vault.read(vault.state / "sessions", name)
