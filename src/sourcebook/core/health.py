"""Reports a corpus's counts and problems, and repairs the problems."""

import math
import threading
import time
from collections.abc import Callable, Iterator

from sourcebook.backends.store import gaps, integrity, sources, vectors
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.quota import Quota
from sourcebook.backends.store.view import View
from sourcebook.core.gaps import RequestGaps
from sourcebook.core.services import Services
from sourcebook.errors import ModelError, StoreError
from sourcebook.records import Gap, Health, Stats
from sourcebook.search.engine import pending_gaps
from sourcebook.search.model_check import check_model
from sourcebook.text.limits import LIMITS

_NOT_URGENT = ("unread", "older_reader", "near_quota")


def stats(services: Services) -> Stats:
    request_gaps = RequestGaps(services)
    with services.corpus.read() as view:
        terms, postings = view.vocabulary_size()
        documents, chunks = view.size()
        quota = _quota(services, view)
        return Stats(
            documents=documents,
            chunks=chunks,
            terms=terms,
            tokens=view.ranked_size[1],
            postings=postings,
            avg_chunk_tokens=view.mean_length,
            pending_vectors=vectors.pending_in_focus(view),
            embedding_model=view.model.name if view.model else None,
            disk_bytes=services.store.disk_bytes(),
            limits=dict(LIMITS),
            gaps=request_gaps.with_sync(gaps.bounded(gaps.standing_gaps(view)) + pending_gaps(view)),
            used_bytes=None if view.limit else quota.used,
            quota_bytes=int(quota.limit) if math.isfinite(quota.limit) else None,
        )


def _quota(services: Services, view: View) -> Quota:
    return Quota(view.connection, view.key.namespace, services.store.quotas, tells_use=view.limit is None)


def store_faults(services: Services) -> list[Gap]:
    """Check what all corpora share: the whole catalog file, and then the models. This is the slow part."""
    if damage := _damage(services.corpus):
        return [Gap("damaged_catalog", services.store.database.location, damage)]
    return services.models.check()


class CachedStoreFaults:
    """`store_faults` for a server's callers. However often they ask, it runs once in `SECONDS`."""

    SECONDS = 300

    def __init__(self) -> None:
        self._lock, self._expires, self._faults = threading.Lock(), time.monotonic(), list[Gap]()

    def __call__(self, services: Services) -> list[Gap]:
        with self._lock:
            if time.monotonic() >= self._expires:
                self._faults, self._expires = store_faults(services), time.monotonic() + self.SECONDS
            return self._faults


def examine(
    services: Services, *, repair: bool, check_store: Callable[[Services], list[Gap]] = store_faults
) -> Health:
    """Look for problems. Nothing is changed or downloaded unless `repair` is set."""
    found = before = list(_findings(services, check_store(services)))
    # Writing to a damaged file could destroy what can still be recovered from it.
    if repair and not any(gap.kind == "damaged_catalog" for gap in before):
        failures = _repair(services, {gap.kind for gap in before})
        found = list(dict.fromkeys([*_findings(services, check_store(services)), *failures]))
    problems = [gap for gap in found if gap.kind not in _NOT_URGENT]
    left = {gap.source for gap in problems}
    repaired = [gap for gap in before if gap not in found and gap.source not in left]
    return Health(
        healthy=not problems,
        problems=problems,
        notes=[gap for gap in found if gap.kind in _NOT_URGENT],
        repaired=[f"{gap.kind}: {gap.source}" for gap in repaired],
    )


def _findings(services: Services, in_store: list[Gap]) -> Iterator[Gap]:
    from sourcebook.ingest.recipes import CURRENT_READERS

    corpus, file = services.corpus, services.corpus.database.location
    if any(gap.kind == "damaged_catalog" for gap in in_store):
        yield from in_store
        return
    is_whole = corpus.limit is None  # These checks count what lies outside a limit.
    yield from corpus.index_faults() if is_whole else ()
    with corpus.read() as view:
        for fault in integrity.faults(view) if is_whole else ():
            yield Gap("inconsistent_catalog", file, f"{fault} Run `sourcebook doctor --repair`.")
        yield from _quota(services, view).gaps()
        yield from pending_gaps(view)
        yield from gaps.standing_gaps(view)
        yield from gaps.changed_gaps(sources.under(view, "").values())
        if waiting := len(sources.read_otherwise(view, CURRENT_READERS)):
            count = "1 document was" if waiting == 1 else f"{waiting:,} documents were"
            yield Gap("older_reader", file, f"{count} read by an older reader. Run `sourcebook sync`.")
        yield from in_store
        if view.model and all(gap.source != services.settings.embedding_model for gap in in_store):
            try:
                check_model(view, services.models.embedder())
            except ModelError as error:
                yield Gap(error.code, "embedding model", str(error))


def _damage(corpus: Corpus) -> str | None:
    try:
        found = corpus.database.damage()
    except StoreError as error:  # Some damage stops the check itself.
        return str(error)
    advice = "Restore it from a backup, or move it away and add the documents again."
    return f"SQLite reports: {found[0]}. {advice}" if found else None


def _repair(services: Services, kinds: set[str]) -> list[Gap]:
    """Repair these kinds of problem. A changed embedding model may be a mistake, so `reindex` handles it."""
    from sourcebook.ingest.originals import sync_and_reread
    from sourcebook.ingest.removal import purge

    failures = []
    if "inconsistent_catalog" in kinds:
        with services.corpus.write() as writer:
            integrity.repair(writer)
    if "damaged_index" in kinds:
        services.corpus.update_indexes(verify=True)
    if ModelError.code in kinds:
        try:
            services.models.pull()
        except ModelError as error:
            failures.append(Gap(error.code, "models pull", str(error)))
    services.ingest.run(sync_and_reread, embed=True)
    return failures + purge(services.corpus)
