"""Tells the store which generated files depend on which documents, so that a purge can erase them."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from pydantic import Field

from sourcebook.backends.store.derived_files import (
    KEY_CHARS,
    Derivation,
    Derivations,
    DerivedFile,
    digest_of_text,
)
from sourcebook.core.files.atomic_write import DRAFT_NAMES
from sourcebook.core.inventory import Version
from sourcebook.errors import StoreError
from sourcebook.settings import STORE_NAME
from sourcebook.text.hashes import hash_of
from sourcebook.vault.compiler.publisher import is_compiled, read_wiki
from sourcebook.vault.graph import files
from sourcebook.vault.layout import COMPILED, Vault
from sourcebook.vault.markdown.markup import links_in
from sourcebook.vault.markdown.page_file import is_untouched, page_of, parse
from sourcebook.vault.names import source_id_of
from sourcebook.vault.records import VaultRecord

_STATE_CACHES = (
    "graph.json",
    DRAFT_NAMES,
    f"analyses/{DRAFT_NAMES}",
    "retrieval/*",
    "approvals/*/*",
    "approvals/*/wiki/**/*",
    "approvals/*/before/**/*",
    "approvals/*/state/*",
)
_WIKI_CACHES = (
    "graph/report.json",
    DRAFT_NAMES,
    *(f"{name}**/{DRAFT_NAMES}" for name in COMPILED if name.endswith("/")),
)


class CompileOptions(VaultRecord):
    """The options of the last compile, which are used again to regenerate the wiki after a purge."""

    max_tokens: int | None = None
    reviewed: bool = False
    """Whether changes wait for a review."""
    published: set[str] = Field(default_factory=set)
    """A hash of each version of a source that the wiki shows."""

    def allows(self, version: Version) -> bool:
        """Return whether the version may enter the wiki without a review."""
        name = source_id_of(version.entry.doc_id or "")
        return not self.reviewed or _version_key(name, version.text_hash) in self.published


@contextmanager
def tracked(vault: Vault) -> Iterator[CompileOptions]:
    """Hold the `compile` lock, then register the generated files and the options with the store."""
    with vault.lock("compile"):
        # Recorded first too, so that a purge during the first compile knows which lock to wait for.
        before = _derivations(vault).get(vault.out) or _record(vault, CompileOptions(), [], erased=False)
        recipe = CompileOptions.model_validate(before.recipe)
        erased = before.erased
        try:
            yield recipe
            erased = False
        finally:
            _record(vault, recipe, before.files, erased=erased)


def adopt(vault: Vault) -> None:
    """Register a wiki that the store does not know: one from an earlier release or from version control."""
    if not vault.graph_path.exists() or _derivations(vault).knows(vault.out):
        return
    beside = vault.root / STORE_NAME
    of_another_store = beside != vault.book.path and beside.exists()
    if not of_another_store and _draws_on_corpus(vault):
        with suppress(StoreError), tracked(vault):  # A vault that cannot be written can still be read.
            pass


def was_purged(vault: Vault) -> bool:
    """Return whether a purge has erased generated files that have not been regenerated yet."""
    made = None if vault.graph_path.exists() else _derivations(vault).get(vault.out)
    return made is not None and made.erased


def _draws_on_corpus(vault: Vault) -> bool:
    """Return whether the wiki shows a document of this corpus, and so is not another namespace's."""
    with suppress(StoreError):
        if graph := files.load(vault):
            shown = {one.source_id for one in graph.sources}
            return any(source_id_of(one.doc_id) in shown for one in vault.book.documents())
    return True  # A damaged graph cannot tell, and erasing too much costs only a compile.


def _derivations(vault: Vault) -> Derivations:
    return Derivations(vault.book.path, vault.book.key)


def _record(vault: Vault, recipe: CompileOptions, earlier: list[DerivedFile], *, erased: bool) -> Derivation:
    made = [*_pages(vault, earlier), *_analyses(vault)]
    documents = {key for file in made for key in file.documents}
    with suppress(StoreError):  # A damaged graph adds nothing.
        if graph := files.load(vault):
            recipe.published = {
                _version_key(source.source_id, source.semantic_hash) for source in graph.sources
            }
            documents.update(_key(source.source_id) for source in graph.sources)
    caches = ((vault.wiki, _WIKI_CACHES), (vault.state, _STATE_CACHES))
    derivation = Derivation(
        lock=_relative(vault, vault.lock_path("compile")),
        documents=sorted(documents),
        files=made,
        caches=[f"{glob.escape(_relative(vault, at))}/{name}" for at, names in caches for name in names],
        recipe=recipe.to_dict(),
        erased=erased,
    )
    with suppress(OSError):  # Nothing can be deleted from a store that cannot be written.
        _derivations(vault).save(vault.out, derivation)
    return derivation


def _pages(vault: Vault, earlier: list[DerivedFile]) -> Iterator[DerivedFile]:
    """Yield each page with the documents that it depends on: its sources, its links and its backlinks."""
    wiki, known = _relative(vault, vault.wiki), {(one.path, one.digest): one for one in earlier}
    for path, text in read_wiki(vault).items():
        digest = digest_of_text(text)
        if unchanged := known.get((f"{wiki}/{path}", digest)):
            yield unchanged
        elif is_compiled(path, text) and is_untouched(text):
            fields, body = parse(text)
            page = page_of(path, fields)
            named = [
                *(PurePosixPath(to).stem for to in links_in(body) if to.startswith(("sources/", "code/"))),
                *(by.partition(":")[2] for by in page.backlinks if by.startswith(("source:", "module:"))),
            ]
            # A page with no source of its own is about the whole graph.
            keys = sorted(set(map(_key, page.source_ids + named))) if page.source_ids else []
            yield DerivedFile(path=f"{wiki}/{path}", documents=keys, digest=digest)


def _analyses(vault: Vault) -> Iterator[DerivedFile]:
    folder = _relative(vault, vault.state / "analyses")
    for name in vault.files(vault.state / "analyses", ".json"):
        yield DerivedFile(path=f"{folder}/{name}", documents=[_key(name.removesuffix(".json"))])
    for name in vault.files(vault.state / "analyses", ".md"):  # Prose, named after its documents' keys.
        yield DerivedFile(path=f"{folder}/{name}", documents=name.split(".")[1:-1])


def _key(source_id: str) -> str:
    """Return the document's key, which is the end of its source id."""
    return source_id[-KEY_CHARS:]


def _version_key(source_id: str, text_hash: str) -> str:
    return hash_of(f"{source_id} {text_hash}")[:16]


def _relative(vault: Vault, path: Path) -> str:
    return path.relative_to(vault.out).as_posix()
