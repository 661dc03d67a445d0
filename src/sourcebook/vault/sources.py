"""Lists the store's documents as the vault's sources, and ingests new ones."""

import mimetypes
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from sourcebook.backends.store.sources import file_hash
from sourcebook.core.inventory import Version
from sourcebook.errors import ReadError
from sourcebook.ingest.dispatch import is_url
from sourcebook.records import Gap, IngestReport, Problem
from sourcebook.text.limits import check_count, check_text
from sourcebook.vault.code.languages import is_code, language_of
from sourcebook.vault.graph import files
from sourcebook.vault.layout import Vault
from sourcebook.vault.names import iso, source_id_of
from sourcebook.vault.records import Manifest, VaultRecord

MAX_LISTED = 100

_KINDS = {
    spelling: kind
    for kind, spellings in {
        "markdown": "md mdx",
        "text": "txt log readme license changelog",
        "html": "htm xhtml",
        "image": "png jpg jpeg tif tiff bmp webp",
    }.items()
    for spelling in spellings.split()
}
_MEDIA_TYPES = mimetypes.MimeTypes().types_map[True] | {".markdown": "text/markdown", ".text": "text/plain"}


class Skipped(VaultRecord):
    path: str
    reason: str


class PatternCount(VaultRecord):
    pattern_id: str
    count: int


class Redacted(VaultRecord):
    source_id: str
    title: str
    matches: list[PatternCount]


class IngestResult(VaultRecord):
    input: str
    scanned_count: int
    created: list[Manifest]
    updated: list[Manifest]
    unchanged: list[Manifest]
    removed: list[Manifest]
    skipped: list[Skipped]
    redactions: list[Redacted] | None
    gaps: list[Gap]


def list_sources(vault: Vault, limit: int | None = None) -> list[Manifest]:
    if limit is not None:
        check_count("limit", limit, 1, MAX_LISTED)
    graph = files.load(vault)
    return manifests(vault, vault.book.inventory.versions()[:limit], graph.sources if graph else ())


def manifests(vault: Vault, versions: Iterable[Version], earlier: Iterable[Manifest] = ()) -> list[Manifest]:
    """Return a manifest for each version. Creation times come from `earlier`, as the store has none."""
    created = {manifest.doc_id: manifest.created_at for manifest in earlier}
    return [_manifest(vault, version, created.get(version.entry.doc_id or "")) for version in versions]


def ingest_input(vault: Vault, given: str) -> IngestResult:
    """Add a file, folder or URL, with its secrets redacted unless the config file says not to."""
    book, target = vault.book, check_text("input", given)
    before = {manifest.doc_id: manifest for manifest in list_sources(vault)}
    source = target if is_url(target) else vault.root / target
    if isinstance(source, Path) and (original := _original_of(source, before.values())):
        report = IngestReport(unchanged=[original.doc_id])
    else:
        report = book.add(source, redact=vault.config.redaction.enabled or None)
    stored = len(report.added) + len(report.updated) + len(report.unchanged)
    if report.failed and not stored:
        raise ReadError(f"{report.failed[0].source}: {report.failed[0].reason}")
    known = before | {
        manifest.doc_id: manifest for manifest in manifests(vault, book.inventory.versions(), before.values())
    }
    not_stored: list[Problem] = [*report.failed, *report.skipped]

    def listed(doc_ids: list[str]) -> list[Manifest]:
        return [known[doc_id] for doc_id in doc_ids if doc_id in known]

    redactions = [
        Redacted(
            source_id=manifest.source_id,
            title=manifest.title,
            matches=[PatternCount(pattern_id=name, count=count) for name, count in counts.items() if count],
        )
        for manifest in listed(list(report.redactions))
        if any((counts := report.redactions[manifest.doc_id]).values())
    ]
    return IngestResult(
        input=given,
        scanned_count=stored + len(not_stored),
        created=listed(report.added),
        updated=listed(report.updated),
        unchanged=listed(report.unchanged),
        removed=listed(report.removed),
        skipped=[Skipped(path=problem.source, reason=problem.reason) for problem in not_stored],
        redactions=redactions or None,
        gaps=report.gaps,
    )


def _original_of(path: Path, known: Iterable[Manifest]) -> Manifest | None:
    """Return the source of which a new file is a copy. Code never counts, since its path matters."""
    by_path = {Path(manifest.original_path): manifest for manifest in known if manifest.original_path}
    with suppress(OSError):  # `add` says what is wrong with it.
        if path.is_file() and path.resolve() not in by_path and not is_code(path.name):
            digest = file_hash(path)
            for original, manifest in by_path.items():
                if manifest.content_hash == digest and original.exists():
                    return manifest
    return None


def _manifest(vault: Vault, version: Version, created_at: str | None) -> Manifest:
    entry = version.entry
    doc_id, source, ending = entry.doc_id or "", entry.source or "", version.format or "txt"
    url = source if is_url(source) else None
    path = source if not url and Path(source).is_absolute() else None
    language, kind = language_of(doc_id), _KINDS.get(ending, ending)
    time = iso(datetime.fromisoformat(entry.ingested_at or ""))
    return Manifest(
        source_id=source_id_of(doc_id),
        doc_id=doc_id,
        title=entry.title,
        origin_type="url" if url else "file",
        source_kind="code" if language else kind,
        language=language,
        original_path=path,
        url=url,
        stored_path=path or str(vault.book.path),
        mime_type=_MEDIA_TYPES.get(f".{ending}") or _MEDIA_TYPES.get(f".{kind}", "application/octet-stream"),
        content_hash=entry.content_hash or version.text_hash,
        semantic_hash=version.text_hash,
        created_at=created_at or time,
        updated_at=time,
    )
