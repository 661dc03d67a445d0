"""What the catalog remembers about the repositories, sites, pages and buckets that `sync` follows."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from sqlalchemy import bindparam, delete, exists, or_, select, update

from sourcebook.backends.store.database import Database, batches, now, upsert
from sourcebook.backends.store.focus import admit
from sourcebook.backends.store.prepared_query import PreparedQuery
from sourcebook.backends.store.rows import CorpusKey
from sourcebook.backends.store.schema import admissions, corpora, remotes, sources
from sourcebook.backends.store.view import View
from sourcebook.backends.store.writer import Writer

RemoteKind = Literal["page", "crawl", "site", "git", "bucket"]


@dataclass(frozen=True, slots=True)
class Remote:
    """A source that is not on this machine. The `root` of each of its items is its `url`."""

    url: str
    """Without credentials."""
    kind: RemoteKind
    name: str = ""
    """What the ids of its documents start with. The id of a web page is its URL."""
    labels: dict[str, Any] = field(default_factory=dict)
    """Given to items that appear later."""
    state: dict[str, Any] = field(default_factory=dict)
    """What its connector keeps from one sync to the next."""
    broken: dict[str, str] = field(default_factory=dict)
    """The items that it lists but does not deliver, each with the reason."""
    complete: bool = False
    error: str | None = None
    synced_at: str | None = None
    """When a sync last succeeded."""


_REMOTES = select(*remotes.c[*Remote.__slots__]).where(remotes.c.corpus_id == bindparam("corpus"))
_BEHIND = PreparedQuery(_REMOTES.where(or_(remotes.c.error.is_not(None), ~remotes.c.complete)))


def all_remotes(view: View) -> list[Remote]:
    rows = view.connection.execute(_REMOTES.order_by(remotes.c.url), {"corpus": view.id})
    return [Remote(*row) for row in rows if view.focus.shows(row.url)]


def named(view: View, url: str) -> Remote | None:
    row = view.connection.execute(_REMOTES.where(remotes.c.url == url), {"corpus": view.id}).first()
    return Remote(*row) if row and view.focus.shows(url) else None


def behind(view: View) -> list[Remote]:
    """Return the remotes whose last sync failed or has not finished."""
    return [Remote(*row) for row in _BEHIND.all(view.connection, corpus=view.id) if view.focus.shows(row.url)]


def save(writer: Writer, remote: Remote) -> None:
    if writer.limit:
        raise writer.limit.refusal()
    row = asdict(remote) | {"corpus_id": writer.id, "tried_at": now(writer.connection)}
    upsert(writer.connection, remotes, [row])


def mark(writer: Writer, url: str, **outcome: Any) -> None:
    """Record how a sync is going. A remote that was dropped meanwhile stays dropped."""
    mine = update(remotes).filter_by(corpus_id=writer.id, url=url)
    writer.connection.execute(mine, outcome | {"tried_at": now(writer.connection)})


def forget(writer: Writer, url: str) -> None:
    writer.connection.execute(delete(remotes).filter_by(corpus_id=writer.id, url=url))
    writer.unfollow(url)


def forget_empty_pages(writer: Writer, urls: Iterable[str]) -> None:
    """Stop following those of these single pages that were not stored, or that now belong to a site."""
    its = (sources.c.corpus_id == writer.id, sources.c.source == remotes.c.url)
    empty = ~exists().where(*its, sources.c.root == remotes.c.url)
    pages = delete(remotes).filter_by(corpus_id=writer.id, kind="page")
    for batch in batches(urls):
        writer.connection.execute(pages.where(remotes.c.url.in_(batch), empty))


def admit_items(writer: Writer, url: str, items: list[str]) -> None:
    """Show these items in every focus that shows their remote."""
    folders = select(admissions.c.folder).filter_by(corpus_id=writer.id, name=url)
    for folder in writer.connection.scalars(folders).all():
        admit(writer.connection, writer.id, folder, items)


def due(database: Database, seconds: float) -> list[tuple[CorpusKey, str]]:
    """Return the corpus and URL of each remote that nobody has tried to sync for that long."""
    query = select(*corpora.c[*CorpusKey._fields], remotes.c.url).join_from(
        remotes, corpora, remotes.c.corpus_id == corpora.c.id
    )
    with database.read() as connection:
        query = query.where(remotes.c.tried_at < now(connection) - seconds).order_by(remotes.c.tried_at)
        return [(CorpusKey(*row[:-1]), row.url) for row in connection.execute(query)]


def claim(writer: Writer, url: str, seconds: float) -> bool:
    """Take a remote's scheduled sync. Of several processes that find it due, only one gets it."""
    moment = now(writer.connection)
    mine = update(remotes).filter_by(corpus_id=writer.id, url=url)
    still_due = mine.where(remotes.c.tried_at < moment - seconds)
    return bool(writer.connection.execute(still_due, {"tried_at": moment}).rowcount)
