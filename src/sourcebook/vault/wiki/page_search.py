"""Searches the wiki pages by their own words, and by the meaning of the passages that they quote."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from sourcebook.answers.relevance.judge import related_texts
from sourcebook.records import Hit, SearchResult
from sourcebook.text.limits import LIMITS, check_count, check_text
from sourcebook.text.passages import context_of
from sourcebook.text.query import match_spans, parse_query
from sourcebook.vault.code.languages import is_code
from sourcebook.vault.compiler.current import current_graph
from sourcebook.vault.layout import COMPILED, Vault
from sourcebook.vault.markdown.markup import one_line, readable
from sourcebook.vault.markdown.page_file import page_of, parse
from sourcebook.vault.names import slug, source_id_of
from sourcebook.vault.records import FreshOrStale, PageKind, PageStatus, VaultRecord
from sourcebook.vault.storage import page_index
from sourcebook.vault.wiki.page_reader import page_text

MAX_RESULTS = 25
PASSAGES, JUDGED = 50, 5
RANK_CONSTANT = 2
WORDS_WEIGHT = 0.25
"""What a place among the pages' own words counts, beside the same place among the passages."""
SNIPPET_WORDS = 16

_MARKS = re.compile(r"(?m)^(?:#+ |```.*)")


class PageHit(VaultRecord):
    page_id: str
    path: str
    title: str
    snippet: str
    rank: float
    """A negative score. Lower is better."""
    kind: PageKind
    status: PageStatus
    freshness: FreshOrStale
    """A saved answer or pack is `stale` once a passage that it quotes was changed or deleted."""
    project_ids: list[str]


def search_pages(vault: Vault, query: str, limit: int = 5, *, doc_id: str | None = None) -> list[PageHit]:
    """Return the best matching pages. With `doc_id`, only pages based on that document alone."""
    check_count("limit", limit, 1, MAX_RESULTS)
    query = check_text("query", query, LIMITS["query_chars"])
    found = vault.book.search(query, PASSAGES, doc_id=doc_id, refresh=True)
    related = _related(vault, query, found)
    current_graph(vault)
    searched = " ".join([query, *found.corrections.values()])
    by_words = page_index.ranked(vault, parse_query(searched, phrases=False).terms)
    passages: dict[str, str] = {}
    for hit, quoting in zip(related, page_index.quoting(vault, [hit.pin for hit in related]), strict=True):
        own = [f"{folder}/{source_id_of(hit.doc_id)}.md" for folder in ("sources", "code")]
        for path in [quoting] if quoting and not doc_id else own[: 1 + is_code(hit.doc_id)]:
            passages.setdefault(path, _MARKS.sub("", hit.text))
    scores: dict[str, float] = defaultdict(float)
    for place, path in enumerate(passages, 1):
        scores[path] = 1 / (RANK_CONSTANT + place)
    for place, path in enumerate(by_words, 1):  # A saved page has only its own words to be found by.
        scores[path] += (WORDS_WEIGHT if path.startswith(COMPILED) else 1) / (RANK_CONSTANT + place)
    for path in scores.keys() & {
        f"{folder}/{slug(query)}.md" for folder in ("concepts", "entities", "outputs")
    }:
        scores[path] = 1.0  # The page of that very name comes first.

    def hits() -> Iterator[PageHit]:
        for path in sorted(scores, key=lambda path: (-scores[path], path)):
            fields, body = parse(text := page_text(vault, path) or "")
            page = page_of(path, fields)
            is_outdated_list = page.freshness == "stale" and not page.source_ids
            if not text or is_outdated_list or (doc_id and page.source_ids != [source_id_of(doc_id)]):
                continue
            passage = passages.get(path, "")
            opening = " ".join(passage.split()[:SNIPPET_WORDS])
            if snippet := _snippet(passage, searched) or _snippet(readable(body), searched) or opening:
                yield PageHit(**dict(page), page_id=page.id, snippet=snippet, rank=-round(scores[path], 6))

    return list(islice(hits(), limit))


def _related(vault: Vault, query: str, found: SearchResult) -> list[Hit]:
    """Keep the hits that share a word with the query, and those of the first others that bear on it."""
    doubtful = [hit for hit in found.items[:JUDGED] if not hit.matched_terms]
    judged: list[Hit] = []
    if (
        doubtful
        and vault.book.settings.rerank_enabled
        and not any(gap.is_model_failure for gap in found.gaps)
    ):
        texts = [f"{context_of(hit.title, hit.headings)}\n{hit.text}" for hit in doubtful]
        judged = [doubtful[at] for at in related_texts(vault.book.models, query, texts)]
    return [hit for hit in found.items if hit.matched_terms or hit in judged]


def _snippet(text: str, query: str) -> str | None:
    """Return the excerpt with the most query words, each in brackets, or None if the text has none."""
    text = one_line(text)
    spans: list[tuple[int, int]] = []
    for start, end in islice(match_spans(text, [word.text for word in parse_query(query).searched]), 200):
        # Chinese matches character by character, and a run of them gets one pair of brackets.
        spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, end))
    if not spans:
        return None
    reach = 6 * SNIPPET_WORDS
    best = max(spans, key=lambda one: len({text[a:b].lower() for a, b in spans if 0 <= a - one[0] < reach}))
    for start, end in reversed(spans):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}" if start >= best[0] else text
    before = text[max(best[0] - reach // 3, 0) : best[0]].split(" ")[best[0] > reach // 3 :]
    return " ".join((" ".join(before) + text[best[0] : best[0] + 2 * reach]).split(" ")[:SNIPPET_WORDS])
