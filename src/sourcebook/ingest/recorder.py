"""Writes the outcome of each read to the catalog and the report.

A source's state commits with its document, so a run that is killed resumes where it stopped.
"""

from dataclasses import replace
from itertools import islice
from pathlib import PurePath
from typing import TYPE_CHECKING

from sourcebook.backends.store import absences, remotes, sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.originals import Original
from sourcebook.backends.store.rows import HELD_OUT, Names, NewDocument, numbered
from sourcebook.backends.store.sources import Source
from sourcebook.backends.store.writer import Writer
from sourcebook.errors import PasswordError, QuotaError, ReadError
from sourcebook.ingest.items import IngestItem
from sourcebook.ingest.loader import Loaded
from sourcebook.ingest.recipes import CURRENT_READERS, Recipes
from sourcebook.ingest.secret_scan import report_secrets
from sourcebook.ingest.worker import Content, Destination, TaskFailure
from sourcebook.ingest.workers import OVER_CAP
from sourcebook.records import IngestReport, Problem
from sourcebook.text.limits import LIMITS, normal_id
from sourcebook.text.passages import name_of
from sourcebook.text.properties import stated_metadata

if TYPE_CHECKING:
    from sourcebook.backends.store.jobs import Lease

Outcome = tuple[Loaded, Content | TaskFailure | None]
"""None stands for bytes that are the ones already stored."""

_WAITS_FOR_PASSWORD = "An older reader read it, and that text is kept. To read it again, pass `--password`."


class Recorder:
    def __init__(self, corpus: Corpus, recipes: Recipes, lease: "Lease | None") -> None:
        self.report = IngestReport()
        self.must_purge = False
        """Whether text that had been stored in the clear was replaced by its redacted form."""
        self.rereading = False
        """Whether the bytes are stored originals, which say nothing about the state of their files."""
        self.over_quota: list[IngestItem] = []
        """The local files that did not fit. A remote item is not kept, since it may hold its bytes."""
        self._corpus, self._recipes, self._lease = corpus, recipes, lease
        self._same_chunks: dict[str, int] = {}
        """For each source that was read again to the same chunks, its document's change number."""

    def destination(self, item: IngestItem) -> Destination:
        """Say how the item will be stored, unless another writer relabels it first."""
        doc_id = (item.known and item.known.doc_id) or normal_id(item.doc_id)
        compress = not self._corpus.database.is_shared
        return Destination(name_of(doc_id), item.labels.get("title", ""), item.name, compress)

    def record(self, outcomes: list[Outcome]) -> None:
        """Commit the outcomes together. What takes long is done before the lock is taken."""
        self._same_chunks = {}
        prepared = [self._prepare(*outcome) for outcome in outcomes]
        with self._corpus.write() as writer:
            self._record(writer, prepared)

    def _prepare(self, loaded: Loaded, content: Content | TaskFailure | None) -> Outcome:
        if not isinstance(content, Content):
            return loaded, content
        known, original = loaded.item.known, loaded.data if content.redactions is None else None
        if known and known.doc_id and known.content_hash == loaded.digest:
            with self._corpus.read() as view:
                old = view.document(known.doc_id)
                if old and (view.original(old), view.chunks_of(old)) == (original, list(content.chunks)):
                    self._same_chunks[loaded.item.source] = old.seq
        if original:
            loaded = replace(loaded, data=Original.of(original, loaded.digest))
        return loaded, self.destination(loaded.item).prepare(content)

    def _record(self, writer: Writer, outcomes: list[Outcome]) -> None:
        # Read again under the lock: another process may have synced, relabelled or removed these sources.
        names = [loaded.item.source for loaded, _ in outcomes]
        current = sources.named(writer, names)
        late = self._lease.overtaken(writer, names) if self._lease else set()
        followed = {root.path for root in sources.all_roots(writer)}
        roots = {loaded.item.file.root for loaded, _ in outcomes if loaded.item.file} - followed
        followed.update(url for url in roots if remotes.named(writer, url))
        held_out = set(absences.all_held_out(writer))
        states = []
        for loaded, read in sorted(outcomes, key=lambda outcome: outcome[0].item.source):
            item = replace(loaded.item, known=current.get(loaded.item.source))
            result = read if self.rereading else _unless_blank(item, loaded, read)
            unfollowed = item.file and (item.file.root not in followed or _is_held_out(item, held_out))
            if unfollowed or item.source in late or self._is_overtaken(item, loaded, result):
                reason = "Another writer changed or removed it during this run."
                self.report.skipped.append(Problem(item.source, reason))
            elif isinstance(result, TaskFailure) and _waits_for_password(item, loaded, result):
                self.report.skipped.append(Problem(item.source, _WAITS_FOR_PASSWORD))
            elif isinstance(result, TaskFailure):
                states += self._fail(replace(loaded, item=item), result)
            else:
                try:
                    states.append(self._succeed(writer, replace(loaded, item=item), result))
                except QuotaError as error:  # Nothing of it was written, and a smaller file may still fit.
                    failed = self._fail(replace(loaded, item=item), TaskFailure(error.code, str(error)))
                    self.over_quota += [item for state in failed if state.is_followed_file]
                    states += failed
        sources.save(writer, *states)
        absences.forget(writer, [state.source for state in states if state.source not in current])
        if self._lease:
            self._lease.record(writer, self.report)
        elif not self.rereading:
            writer.overtaking.update(state.source for state in states if not state.error)

    def report_unchanged(self, state: Source) -> None:
        if state.doc_id:
            self.report.unchanged.append(state.doc_id)
        else:
            self.report.skipped.append(Problem(state.source, "It holds no text."))

    def _is_overtaken(self, item: IngestItem, loaded: Loaded, result: Content | TaskFailure | None) -> bool:
        if isinstance(result, TaskFailure):
            return False
        if result is None:
            return not self._recipes.has_read(item, loaded.digest)
        stored = item.known.content_hash if item.known else None
        return item.redact != loaded.item.redact or (self.rereading and stored != loaded.digest)

    def _fail(self, loaded: Loaded, failure: TaskFailure) -> list[Source]:
        """Report a failure, and return the source's new state if it gets one."""
        self.report.failed.append(Problem(loaded.item.source, failure.reason, failure.code))
        return [] if self.rereading or _replaces_on_request(loaded.item) else [self._failed(loaded, failure)]

    def _failed(self, loaded: Loaded, failure: TaskFailure) -> Source:
        item = loaded.item
        state = item.known or Source(item.source)
        capped = failure.code == OVER_CAP and loaded.stamp
        return replace(
            state,
            root=item.file.root if item.file else state.root,
            # The labels hold for the next try. The stored document lacks them, so it is no longer current.
            labels=item.labels,
            recipe=state.recipe if state.labels == item.labels else None,
            error=failure.reason,
            error_code=failure.code,
            error_stamp=self._recipes.failure_stamp(capped) if capped else None,
        )

    def _succeed(self, writer: Writer, loaded: Loaded, content: Content | None) -> Source:
        item = loaded.item
        state = item.known or Source(item.source)
        if not self.rereading:
            state = replace(state, stamp=loaded.stamp, error=None, error_code=None, error_stamp=None)
        if item.file:
            state = replace(state, root=item.file.root, device=item.file.device)
        if item.properties:
            state = replace(state, properties=item.properties)
        if content is None or (not self.rereading and self._recipes.has_read(item, loaded.digest)):
            self.report_unchanged(state)
        else:
            recipe = self._recipes.of(item, unread=bool(content.unread))
            state = replace(state, labels=item.labels, content_hash=loaded.digest, recipe=recipe)
            state = replace(state, doc_id=self._write(writer, loaded, content, state))
            if state.error and item.known and item.known.recipe is None:
                # Labels came with a version that failed, and wait for the next read of its file.
                state = replace(state, recipe=None)
        return state

    def _write(self, writer: Writer, loaded: Loaded, content: Content, state: Source) -> str | None:
        """Store the document and return its id, or delete the old one if the file is now empty."""
        if content.redactions is not None and state.doc_id and (old := writer.document(state.doc_id)):
            self.must_purge |= old.original_id is not None
        if not content.chunks and not content.unread:
            if state.doc_id and writer.delete(state.doc_id, keep_following=True):
                self.report.removed.append(state.doc_id)
            else:
                self.report_unchanged(replace(state, doc_id=None))
            return None
        doc_id = state.doc_id or _free_id(writer, normal_id(loaded.item.doc_id))
        names = self.destination(loaded.item).names(content.title)
        document = _document(doc_id, names, loaded, content, state)
        if self.rereading and state.error and (old := writer.document(doc_id)):
            # The source's labels were given with the version that failed, and this is the one before.
            document = replace(
                document,
                title=old.title,
                stated_title=old.stated_title,
                metadata=old.metadata,
                properties=old.properties,
            )
        has_same_bytes = loaded.item.known and loaded.item.known.content_hash == loaded.digest
        compared = self._same_chunks.get(state.source)
        if has_same_bytes and compared and sources.confirm_read(writer, document, compared):
            self.report.unchanged.append(doc_id)
        else:
            (self.report.added if writer.put(document).created else self.report.updated).append(doc_id)
        if content.redactions is not None:
            self.report.redactions[doc_id] = content.redactions
            if not loaded.item.redact:
                report_secrets(self.report, state.source)
        return doc_id


def _replaces_on_request(item: IngestItem) -> bool:
    """Return whether it is a new version of a stored upload or URL. If that fails, nothing changes."""
    return item.on_request and item.known is not None and item.known.doc_id is not None


def _waits_for_password(item: IngestItem, loaded: Loaded, failure: TaskFailure) -> bool:
    """Return whether an encrypted file is as it was stored, and was only to be read by a newer reader."""
    known = item.known
    if not known or failure.code != PasswordError.code or (known.recipe or "").startswith(CURRENT_READERS):
        return False
    return not known.error and (known.content_hash, known.labels) == (loaded.digest, item.labels)


def _unless_blank(
    item: IngestItem, loaded: Loaded, result: Content | TaskFailure | None
) -> Content | TaskFailure | None:
    """Turn a blank upload or page into a failure, since it is rarely meant to delete the stored one."""
    is_blank = isinstance(result, Content) and _is_blank(result)
    is_file = item.file is not None and not item.source.startswith(("http://", "https://"))
    if (
        is_blank
        and not is_file
        and item.known
        and item.known.doc_id
        and item.known.content_hash != loaded.digest
    ):
        reason = "It holds no text, so the stored version was kept. To delete that, use `sourcebook remove`."
        return TaskFailure(ReadError.code, reason)
    return result


def _is_blank(content: Content) -> bool:
    """Return whether nothing visible was read, or only the title of a page that a script would fill."""
    shown = (char for chunk in content.chunks for char in chunk.text if _is_visible(char))
    title = "".join(filter(_is_visible, content.title)) if content.unread else ""
    return "".join(islice(shown, len(title) + 1)) in ("", title)


def _is_visible(char: str) -> bool:
    return char.isprintable() and not char.isspace()


def _is_held_out(item: IngestItem, held_out: set[str]) -> bool:
    """Return whether the user removed the file or a folder above it, and has not added it by name since."""
    if item.known and item.known.recipe == HELD_OUT:
        return not item.on_request
    if not held_out or item.file is None:
        return False
    path = PurePath(item.source)
    return any(
        len(name) > len(item.file.root) and name in held_out for name in map(str, (path, *path.parents))
    )


def _document(doc_id: str, names: Names, loaded: Loaded, content: Content, state: Source) -> NewDocument:
    return NewDocument(
        doc_id=doc_id,
        chunks=content.chunks,
        title=names.title,
        stated_title=names.stated_title,
        content_title=content.title[: LIMITS["title_chars"]],
        metadata=stated_metadata(content.properties, state.properties) | state.labels.get("metadata", {}),
        properties=content.properties or None,
        source=state.source,
        link=loaded.item.link,
        original=loaded.data if content.redactions is None else None,
        format=content.format or loaded.item.kind,
        recipe=state.recipe,
        page_count=content.page_count,
        unread=content.unread,
    )


def _free_id(writer: Writer, wanted: str) -> str:
    """Return `wanted`, with a number added if it is taken. A document is replaced only by its own source."""
    return next(doc_id for doc_id in numbered(wanted) if writer.document(doc_id) is None)
