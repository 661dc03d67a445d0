"""Lists what `sync` follows, and how each source is doing."""

from collections import defaultdict
from collections.abc import Sequence

from sourcebook.backends.store import remotes, sources
from sourcebook.backends.store.gaps import UNFINISHED_SYNC
from sourcebook.backends.store.sources import Source
from sourcebook.backends.store.view import View
from sourcebook.errors import FetchError
from sourcebook.records import Problem, SourceStatus


def statuses(view: View) -> list[SourceStatus]:
    items = defaultdict(list)
    for item in sources.under(view, "").values():
        items[item.root].append(item)
    found = []
    for root in sources.all_roots(view):
        own, error = items[root.path], root.error or (None if root.complete else UNFINISHED_SYNC)
        found.append(
            SourceStatus(
                root.path, "folder" if root.is_folder else "file", _stored(own), None, error, _failed(own)
            )
        )
    for remote in remotes.all_remotes(view):
        own, error = items[remote.url], remote.error or (None if remote.complete else UNFINISHED_SYNC)
        broken = [Problem(source, reason, FetchError.code) for source, reason in remote.broken.items()]
        found.append(
            SourceStatus(
                remote.url, remote.kind, _stored(own), remote.synced_at, error, broken + _failed(own)
            )
        )
    return found


def _stored(items: Sequence[Source]) -> int:
    return sum(item.doc_id is not None for item in items)


def _failed(items: Sequence[Source]) -> list[Problem]:
    return [Problem(item.source, item.error, item.error_code or "") for item in items if item.error]
