"""The store's documents as the vault's sources, and taking one more in."""

import hashlib
import mimetypes
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from sourcebook.core.inventory import Version
from sourcebook.errors import ReadError
from sourcebook.ingest.dispatch import is_url
from sourcebook.records import Gap, IngestReport, Problem
from sourcebook.text.limits import check_count, check_text
from sourcebook.vault.code import is_code, language_of
from sourcebook.vault.graph import files
from sourcebook.vault.layout import Vault
from sourcebook.vault.names import iso, source_id_of
from sourcebook.vault.records import Manifest, Record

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


class Skipped(Record):
    path: str
    reason: str


class Match(Record):
    pattern_id: str
    count: int


class Redacted(Record):
    source_id: str
    title: str
    matches: list[Match]


class Ingested(Record):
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
    """The store knows only a document's last ingest, so its first is taken from the `earlier` manifests."""
    created = {one.doc_id: one.created_at for one in earlier}
    return [_manifest(vault, version, created.get(version.entry.doc_id or "")) for version in versions]


def ingest_input(vault: Vault, given: str) -> Ingested:
    """Add a file, folder or URL, with its secrets redacted unless the config file says not to."""
    book, target = vault.book, check_text("input", given)
    before = {one.doc_id: one for one in list_sources(vault)}
    source = target if is_url(target) else vault.root / target
    if isinstance(source, Path) and (original := _copied_from(source, before.values())):
        report = IngestReport(unchanged=[original.doc_id])
    else:
        report = book.add(source, redact=vault.config.redaction.enabled or None)
    stored = len(report.added) + len(report.updated) + len(report.unchanged)
    if report.failed and not stored:
        raise ReadError(f"{report.failed[0].source}: {report.failed[0].reason}")
    known = before | {one.doc_id: one for one in manifests(vault, book.inventory.versions(), before.values())}
    left: list[Problem] = [*report.failed, *report.skipped]

    def listed(doc_ids: list[str]) -> list[Manifest]:
        return [known[doc_id] for doc_id in doc_ids if doc_id in known]

    redactions = [
        Redacted(
            source_id=one.source_id,
            title=one.title,
            matches=[Match(pattern_id=name, count=count) for name, count in counts.items() if count],
        )
        for one in listed(list(report.redactions))
        if any((counts := report.redactions[one.doc_id]).values())
    ]
    return Ingested(
        input=given,
        scanned_count=stored + len(left),
        created=listed(report.added),
        updated=listed(report.updated),
        unchanged=listed(report.unchanged),
        removed=listed(report.removed),
        skipped=[Skipped(path=problem.source, reason=problem.reason) for problem in left],
        redactions=redactions or None,
        gaps=report.gaps,
    )


def _copied_from(path: Path, known: Iterable[Manifest]) -> Manifest | None:
    """The source that a new file is a copy of. Code is never one: its place gives it its meaning."""
    by_path = {Path(one.original_path): one for one in known if one.original_path}
    with suppress(OSError):  # `add` says what is wrong with it.
        if path.is_file() and path.resolve() not in by_path and not is_code(path.name):
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            return next(
                (one for at, one in by_path.items() if one.content_hash == digest and at.exists()), None
            )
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
