"""Limits a view of a corpus to the documents under some prefixes, or with some tags."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection, select

from sourcebook.backends.store.memory_cache import MemoryCache
from sourcebook.backends.store.rows import PUT_PREFIX, UPLOAD_PREFIX
from sourcebook.backends.store.schema import chunks, documents
from sourcebook.errors import ForbiddenError
from sourcebook.records import Metadata, Token
from sourcebook.text.filters import TAGS, members_of
from sourcebook.text.terms import BREAK

_DOCUMENTS_A_GROUP = 500
_CHARS_A_TERM = 20


class Limit(NamedTuple):
    """Covers a document that lies under any of the `prefixes`, and has any of the `tags`."""

    prefixes: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()

    @classmethod
    def of(cls, token: Token) -> "Limit | None":
        return cls(tuple(token.prefixes), tuple(token.tags)) if token.prefixes or token.tags else None

    @property
    def folders(self) -> tuple[str, ...]:
        """The prefixes as whole parts of an id, so that `hr` does not reach into `hr-secret/`."""
        return tuple(prefix if prefix.endswith(("/", ":")) else f"{prefix}/" for prefix in self.prefixes)

    def covers(self, doc_id: str, metadata: Metadata) -> bool:
        if self.prefixes and not (doc_id in self.prefixes or doc_id.startswith(self.folders)):
            return False
        own = {tag.lower() for tag in members_of(TAGS, metadata.get(TAGS)) if isinstance(tag, str)}
        return not self.tags or any(tag.lower() in own for tag in self.tags)

    def owns(self, doc_id: str) -> bool:
        """Return whether the id alone is enough. Only then can it be taken without learning if it is free."""
        return self.covers(doc_id, {})

    def upload_id(self, name: str) -> str:
        """Return the id of an uploaded file: under the first prefix, unless it is under one already."""
        if self.tags:
            raise self.refusal()
        return name if name.startswith(self.folders) else self.folders[0] + name

    def refusal(self) -> ForbiddenError:
        """Return the error for any write outside the limit. It is the same whether or not the id exists."""
        if self.tags:
            allowed = (
                f"change the documents tagged {' or '.join(self.tags)} that it sees, which must keep a tag"
            )
        else:
            allowed = f"write and upload documents under {' or '.join(self.folders)}"
        return ForbiddenError(f"This token is limited. It can only {allowed}.")


class Covered(NamedTuple):
    name: str
    """Its source, or for text that was put, its id after `PUT_PREFIX`."""
    seq: int
    chunks: int


@dataclass(frozen=True, eq=False)
class Extent:
    """The documents that a limit covers in one state of a corpus, by row id. Threads may share it."""

    limit: Limit
    documents: dict[int, Covered] = field(default_factory=dict)

    @cached_property
    def ids(self) -> frozenset[int]:
        return frozenset(self.documents)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(document.name for document in self.documents.values())

    @cached_property
    def chunk_count(self) -> int:
        return sum(document.chunks for document in self.documents.values())

    def shows(self, name: str) -> bool:
        """Return whether the name is a covered document's, or one that a write inside the limit would use."""
        if name in self.names:
            return True
        if name.startswith(PUT_PREFIX):
            return self.limit.owns(name.removeprefix(PUT_PREFIX))
        return not self.limit.tags and name.startswith(tuple(UPLOAD_PREFIX + f for f in self.limit.folders))

    def updated(self, connection: Connection, corpus_id: int, since: int) -> "Extent":
        """Return the extent after the writes that followed the change `since`."""
        query = select(*documents.c["id", "doc_id", "source", "seq", "chunks", "deleted", "metadata"])
        covered = dict(self.documents)
        for row in connection.execute(
            query.where(documents.c.corpus_id == corpus_id, documents.c.seq > since)
        ):
            covered.pop(row.id, None)
            if not row.deleted and self.limit.covers(row.doc_id, row.metadata):
                covered[row.id] = Covered(row.source or PUT_PREFIX + row.doc_id, row.seq, row.chunks)
        return Extent(self.limit, covered)


class TermCounts:
    """The ranking statistics of an extent alone. The corpus's own would tell which words the rest holds.

    They are counted and cached in groups of documents, so that a write costs one group's count.
    """

    def __init__(self, connection: Connection, extent: Extent, cache: MemoryCache, corpus: Hashable) -> None:
        self.tokens = 0
        self._groups: list[Counter[str]] = []
        for number, members in _grouped(extent):
            key = ("terms", extent.limit, number)
            known = cache.get(corpus, key)
            if known is None or known[0] != members:
                known = members, *_count(connection, members)
                cache.put(corpus, key, known, len(known[1]) * _CHARS_A_TERM)
            self._groups.append(known[1])
            self.tokens += known[2]

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        return {term: held for term in terms if (held := sum(group[term] for group in self._groups))}

    def size(self) -> tuple[int, int]:
        """Return the number of distinct terms, and of postings."""
        return len(set().union(*self._groups)), sum(group.total() for group in self._groups)


def _grouped(extent: Extent) -> Iterator[tuple[int, dict[int, int]]]:
    """Yield each group's number, and the change numbers of its documents."""
    groups: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for at, document in extent.documents.items():
        groups[at // _DOCUMENTS_A_GROUP][at] = document.seq
    yield from groups.items()


def _count(connection: Connection, ids: Iterable[int]) -> tuple[Counter[str], int]:
    holding, tokens = Counter[str](), 0
    query = select(chunks.c.terms, chunks.c.length).where(chunks.c.document_id.in_(list(ids)))
    for terms, length in connection.execute(query):
        holding.update(set(terms.split()) - {BREAK})
        tokens += length
    return holding, tokens
