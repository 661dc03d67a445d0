"""The gate's view of a corpus: the passages that a citation names, and those related to a claim."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial

from sourcebook.answers.gate import Evidence, Reference, verify
from sourcebook.answers.tables.recomputing import recompute
from sourcebook.answers.tables.stored_table import CitedTables
from sourcebook.backends.store import sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.derived_files import KEY_CHARS, document_key
from sourcebook.backends.store.rows import Passage
from sourcebook.errors import InvalidArgumentError
from sourcebook.records import Claim, Hit, Verdict
from sourcebook.search.engine import Engine
from sourcebook.search.hits import hit_of
from sourcebook.search.request import Request, Within
from sourcebook.text.limits import LIMITS, check_text
from sourcebook.text.passages import context_of, digest_of
from sourcebook.text.terms import content_terms

PASSAGES_A_DOCUMENT = 3
RELATED_PASSAGES = 5

Snapshots = Callable[[], Sequence[Corpus]]


def verify_draft(
    engine: Engine, draft: str, evidence: Iterable[str | Hit] | None, snapshots: Snapshots
) -> Verdict:
    """Against `evidence` if it is given, where citations are optional; otherwise against the corpus."""
    check = partial(verify, draft, engine.models, recompute=partial(recompute, engine))
    if evidence is not None:
        return check(evidence=_given(engine.corpus, evidence), require_citations=False)
    library = CorpusLibrary(engine, snapshots)
    verdict = check(library=library)
    return replace(verdict, claims=list(map(library.with_pins, verdict.claims)))


class CorpusLibrary:
    """Made for one draft: it remembers what it has read. A citation of no document may name a snapshot."""

    def __init__(self, engine: Engine, snapshots: Snapshots) -> None:
        self._engine, self._snapshots = engine, cache(snapshots)
        self._named: dict[Reference, list[Passage]] = {}
        self._documents: dict[Corpus, list[tuple[str, str, str | None]]] = {}
        self._pins: dict[str, str] = {}

    def passages(self, reference: Reference, claim: str) -> list[Evidence]:
        if reference not in self._named:
            self._named[reference] = self._look_up(self._engine.corpus, reference) or [
                passage for corpus in self._snapshots() for passage in self._look_up(corpus, reference)
            ]
        return [self._evidence(hit) for hit in self._best(self._named[reference], claim)]

    def related(self, claim: str) -> list[Evidence]:
        return [self._evidence(hit) for hit in self._search(claim, Within())]

    def with_pins(self, claim: Claim) -> Claim:
        """Add the pins of the passages that a checked claim names."""
        named = (*claim.citations, claim.supported_by)
        return replace(claim, pins={name: self._pins[name] for name in named if name in self._pins})

    def _best(self, passages: list[Passage], claim: str) -> list[Hit]:
        """Choose a few of the passages that a citation names: by the claim's words, and by its meaning."""
        hits = [
            hit_of(one, self._engine.corpus.key.scope)
            for one in _by_shared_words(passages, claim)[:PASSAGES_A_DOCUMENT]
        ]
        if len(passages) > PASSAGES_A_DOCUMENT and content_terms(claim):
            named = {(one.doc_id, one.ordinal) for one in passages}
            found = self._search(claim, Within(doc_id=hits[0].doc_id))
            hits[1:1] = [hit for hit in found if (hit.doc_id, hit.ordinal) in named]
        return list({hit.citation: hit for hit in hits}.values())[:PASSAGES_A_DOCUMENT]

    def _search(self, claim: str, within: Within) -> list[Hit]:
        query = claim[: LIMITS["query_chars"]]
        request = Request(query, RELATED_PASSAGES, within=within, correct=False, phrases=False)
        return self._engine.search(request).items

    def _evidence(self, hit: Hit) -> Evidence:
        self._pins[hit.citation] = hit.pin
        return Evidence.from_hit(hit, CitedTables.of(self._engine.corpus, hit))

    def _look_up(self, corpus: Corpus, reference: Reference) -> list[Passage]:
        name, ordinal = reference.name, reference.ordinal
        if not name:
            return []
        doc_ids = self._current_documents(corpus, reference, name)
        with corpus.read() as view:
            if ordinal is not None:
                # An ordinal means nothing unless the name fits just one document.
                found = view.passages_of(doc_ids[0], ordinal, ordinal) if len(doc_ids) == 1 else []
                return [one for one in found if reference.digest in (None, digest_of(one.chunk.text))]
            found = [passage for doc_id in doc_ids for passage in view.passages_of(doc_id)]
        return [
            one
            for one in found
            if reference.admits(one.chunk.page, context_of(one.title, one.chunk.headings), one.chunk.text)
        ]

    def _current_documents(self, corpus: Corpus, reference: Reference, name: str) -> list[str]:
        """The ids of the documents that a reference names, once their files have been checked for changes."""
        with corpus.read() as view:
            if row := view.document(name):
                named = [(row.doc_id, row.title, row.source)]
            else:
                if corpus not in self._documents:
                    self._documents[corpus] = [(r.doc_id, r.title, r.source) for r in view.documents()]
                named = [
                    names
                    for names in self._documents[corpus]
                    if reference.names(*names) or _is_wiki_page(name, names[0])
                ]
            files = sources.named(view, (source for *_, source in named if source))
        freshness = self._engine.freshness
        if freshness and freshness.check(files.values()):
            self._documents.clear()
            return self._current_documents(corpus, reference, name)
        return [doc_id for doc_id, _, source in named if not (freshness and source in freshness.withheld)]


def _by_shared_words(passages: list[Passage], claim: str) -> list[Passage]:
    """Order passages by how many of the claim's rarer words they hold."""
    wanted = content_terms(claim)
    shared = [wanted.intersection(passage.terms.split()) for passage in passages]
    holders = Counter(term for terms in shared for term in terms)
    worth = [math.fsum(math.log(1 + len(passages) / holders[term]) for term in terms) for terms in shared]
    order = sorted(range(len(passages)), key=lambda at: (passages[at].chunk.is_contents, -worth[at]))
    return [passages[at] for at in order]


def _is_wiki_page(name: str, doc_id: str) -> bool:
    """Whether a name is the wiki's for a document: a slug, then the document's key."""
    return name[-KEY_CHARS - 1 : -KEY_CHARS] == "-" and name.endswith(document_key(doc_id))


def _given(corpus: Corpus, evidence: Iterable[str | Hit]) -> list[Evidence]:
    items = [evidence] if isinstance(evidence, str | Hit) else evidence
    if not isinstance(items, Iterable):
        raise InvalidArgumentError(f"evidence must be a list of strings or hits, not {type(items).__name__}.")
    return [
        Evidence.from_hit(item, CitedTables.of(corpus, item))
        if isinstance(item, Hit)
        else Evidence(str(at), check_text("Evidence", item))
        for at, item in enumerate(items, 1)
    ]
