"""A full-text index of the wiki pages. It is a separate cache, because pages must never enter the store."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sourcebook.backends.store.sources import stamp_of
from sourcebook.errors import StoreError
from sourcebook.text.terms import index_terms
from sourcebook.vault.layout import COMPILED, Vault, text_of
from sourcebook.vault.markdown.markup import readable
from sourcebook.vault.markdown.page_file import page_of, parse
from sourcebook.vault.markdown.quotations import quoted_chars

TITLE_WEIGHT = 8.0

_SCHEMA = """
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp TEXT);
    CREATE VIRTUAL TABLE IF NOT EXISTS pages
        USING fts5(title, body, tokenize = "ascii tokenchars '-_./:@+#'");
    CREATE TABLE IF NOT EXISTS quotes (path TEXT, pin TEXT, chars INTEGER, PRIMARY KEY (path, pin));
    CREATE INDEX IF NOT EXISTS quotes_by_pin ON quotes (pin);
"""
_RANKED = f"""
    SELECT path FROM pages JOIN files ON files.id = pages.rowid WHERE pages MATCH ?
    ORDER BY bm25(pages, {TITLE_WEIGHT}, 1), path
"""
_QUOTING = "SELECT path FROM quotes WHERE pin = ? ORDER BY chars DESC, path LIKE 'sources/%', path LIMIT 1"


def path_of(vault: Vault) -> Path:
    return vault.state / "retrieval" / "fts-000.sqlite"


def ranked(vault: Vault, terms: Sequence[str]) -> list[str]:
    """Return the paths of the pages that contain any of the index terms, best first."""
    refresh(vault)
    query = " OR ".join('"{}"'.format(term.replace('"', '""')) for term in terms)
    with _opened(vault) as index:
        return [path for (path,) in index.execute(_RANKED, [query])] if terms else []


def quoting(vault: Vault, pins: Sequence[str]) -> list[str | None]:
    """Return for each passage the compiled page that quotes the most of it, if one does."""
    with _opened(vault) as index:
        return [next((path for (path,) in index.execute(_QUOTING, [pin])), None) for pin in pins]


def is_stale(vault: Vault) -> bool:
    """Return whether the index is missing, damaged or from another compile. Saved pages do not count."""
    with suppress(StoreError):
        if path_of(vault).exists():
            with _opened(vault) as index:
                return any(
                    path.startswith(COMPILED) for path in _known(index).keys() ^ vault.page_files().keys()
                )
    return True


def refresh(vault: Vault, *, rebuild: bool = False) -> None:
    """Index the pages that changed. An index that cannot be read is rebuilt."""
    with vault.lock("retrieval"):
        if not rebuild:
            with suppress(StoreError):
                return _update(vault)
        vault.delete(path_of(vault))
        return _update(vault)


def _update(vault: Vault) -> None:
    with _opened(vault) as index:
        known, stamps = _known(index), _stamps(vault)
        for path, _ in known.items() - stamps.items():
            index.execute("DELETE FROM pages WHERE rowid = (SELECT id FROM files WHERE path = ?)", [path])
            index.execute("DELETE FROM files WHERE path = ?", [path])
            index.execute("DELETE FROM quotes WHERE path = ?", [path])
        if any(path.startswith("sources/") for path in known.keys() - stamps.keys()):
            index.execute("INSERT INTO pages (pages) VALUES ('optimize')")  # Wipes the deleted terms.
        for path, stamp in sorted(stamps.items() - known.items()):
            fields, body = parse(text_of(vault.wiki / path) or "")
            terms = (" ".join(index_terms(text)) for text in (page_of(path, fields).title, readable(body)))
            row = index.execute("INSERT INTO files (path, stamp) VALUES (?, ?)", [path, stamp]).lastrowid
            index.execute("INSERT INTO pages (rowid, title, body) VALUES (?, ?, ?)", [row, *terms])
            quoted = quoted_chars(body) if path.startswith(COMPILED) else {}
            index.executemany("INSERT INTO quotes VALUES (?, ?, ?)", ((path, *one) for one in quoted.items()))


def _known(index: sqlite3.Connection) -> dict[str, str]:
    return dict(index.execute("SELECT path, stamp FROM files"))


def _stamps(vault: Vault) -> dict[str, str]:
    stamps = {}
    for name, path in vault.page_files().items():
        with suppress(FileNotFoundError):
            stamps[name] = stamp_of(path.stat())
    return stamps


@contextmanager
def _opened(vault: Vault) -> Iterator[sqlite3.Connection]:
    path = path_of(vault)
    with vault.lock("retrieval"):
        if vault.locate(vault.state, f"retrieval/{path.name}") is None:
            raise StoreError(f"{path} is a link that leads out of the vault. Remove the link.")
        try:
            path.parent.mkdir(exist_ok=True)
            with closing(sqlite3.connect(path)) as index, index:
                index.executescript(_SCHEMA)
                yield index
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"Cannot use {path}: {error}. Run `sourcebook doctor --repair`.") from error
