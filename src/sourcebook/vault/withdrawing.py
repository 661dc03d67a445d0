"""Takes what a deleted source said out of the saved answers and context packs."""

from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from sourcebook.errors import NotFoundError, StoreError
from sourcebook.text.passages import parse_citation
from sourcebook.vault.layout import Vault
from sourcebook.vault.markup import pins_in
from sourcebook.vault.names import source_id_of
from sourcebook.vault.outline import outline
from sourcebook.vault.packs.records import PACKS, Pack
from sourcebook.vault.packs.rendering import pack_page
from sourcebook.vault.pages import is_untouched, page_of, parse, render, sealed

SAVED = ("outputs/", "context/")

_NOTICE = "This was withdrawn, because a document that it quoted has been deleted. Ask again."


def withdraw(vault: Vault, texts: Mapping[str, str]) -> dict[str, str]:
    """Rewrites those of the wiki's `texts` that need it, and returns their new ones."""
    changed = {path: new for path, text in texts.items() if (new := withdrawn(vault, path, text))}
    for path, text in changed.items():
        if pack := _pack_at(vault, path):
            PACKS.write(vault, pack, text)
        else:
            page = vault.wiki / path
            for asset in vault.files(page.parent / "assets" / page.stem, "").values():
                vault.delete(asset)
            vault.write(page, text)
    return changed


def withdrawn(vault: Vault, path: str, text: str) -> str | None:
    """A pack's page without the deleted sources, or a notice in place of an answer that quotes one.

    None if the page is to stay as it is, as one edited by hand does.
    """
    if not path.startswith(SAVED) or not is_untouched(text):
        return None
    fields, body = parse(text)
    page = page_of(path, fields)
    if not _deleted(vault, [*page.source_ids, *page.related_source_ids], pins_in(body)):
        return None
    if pack := _pack_at(vault, path):
        return pack_page(pack)
    kept = page.model_dump(include={"id", "path", "title", "kind", "managed_by", "created_at", "updated_at"})
    notice = page.model_validate(kept | {"status": "archived", "freshness": "stale"})
    return sealed(render(notice, outline(page.title, _NOTICE, {})))


def standing_pack(vault: Vault, pack_id: str) -> Pack:
    """The saved pack, without what rests on a source that has been deleted since."""
    pack = PACKS.read(vault, pack_id)
    gone = _deleted(vault, pack.related_source_ids, (item.pin for item in pack.items if item.pin))

    def stands(name: str) -> bool:
        return not any(source_id in name for source_id in gone)

    pack.withdrawn_pins += [
        item.pin for item in pack.items if item.pin and gone.intersection(item.source_ids)
    ]
    pack.items = [item for item in pack.items if gone.isdisjoint(item.source_ids)]
    pack.omitted_items = [one for one in pack.omitted_items if stands(one.id)]
    pack.graph_query.matches = [one for one in pack.graph_query.matches if stands(one.id)]
    pack.relate()
    return pack


def _deleted(vault: Vault, source_ids: Iterable[str], pins: Iterable[str]) -> set[str]:
    """Not a source that was only renamed, nor one that this store never held: it may be the wrong store."""
    missing = set(source_ids) - vault.source_hashes().keys()
    if not missing:
        return missing
    missing &= set(map(source_id_of, vault.book.inventory.deleted_ids()))
    held: dict[str, bool] = {}
    for pin in pins:
        if (cited := parse_citation(pin)) and (name := source_id_of(cited[0])) in missing:
            held[name] = held.get(name, True) and vault.book.resolve(pin).citation is not None
    return {name for name in missing if not held.get(name)}


def _pack_at(vault: Vault, path: str) -> Pack | None:
    try:
        return standing_pack(vault, PurePosixPath(path).stem) if PACKS.shows(path) else None
    except (NotFoundError, StoreError):  # Without its record, the page is withdrawn whole.
        return None
