"""Remembers rejected changes, so that none is proposed or applied again until one of its sources changes."""

from collections.abc import Iterable, Mapping

from sourcebook.text.hashes import hash_of
from sourcebook.vault.compiler.publisher import Change
from sourcebook.vault.layout import Vault
from sourcebook.vault.markdown.page_file import page_of, parse

# It holds only hashes, so it outlasts the bundles, which a purge erases.
_FILE = "rejections.txt"


def add(vault: Vault, rejected: Iterable[Change]) -> None:
    keys = _read(vault).union(_key_of(vault, change) for change in rejected)
    vault.write(vault.state / _FILE, "".join(f"{key}\n" for key in sorted(keys)))


def still_rejected(vault: Vault, found: Iterable[Change]) -> set[str]:
    """Return the paths of the changes that were rejected, with their sources as they are now."""
    keys = _read(vault)
    return {change.path for change in found if keys and _key_of(vault, change) in keys}


def rejected_sources(vault: Vault, source_ids: Iterable[str]) -> set[str]:
    """Return those of the sources whose own page was rejected, as they are now."""
    keys, hashes = _read(vault), vault.source_hashes()
    return {name for name in source_ids if _key(f"sources/{name}.md", {name: hashes.get(name, "")}) in keys}


def _key_of(vault: Vault, change: Change) -> str:
    page = page_of(change.path, parse(change.new or change.old or "")[0])
    if change.new is None:
        hashes = vault.source_hashes()
        return _key(change.path, {name: hashes.get(name, "") for name in page.source_ids})
    # A page that lists others has no source to wait for.
    return _key(change.path, page.source_semantic_hashes or {"": page.words_hash})


def _key(path: str, versions: Mapping[str, str]) -> str:
    return hash_of(repr((path, sorted(versions.items()))))[:16]


def _read(vault: Vault) -> set[str]:
    return set((vault.read(vault.state, _FILE) or "").split())
