"""The reference for agent authors: Sourcebook's manual, the schemas, the error codes and example skills."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import Any, Literal

from sourcebook.agent.definition import schemas
from sourcebook.agent.definition.catalogue import read_kind
from sourcebook.agent.definition.folder import Folder
from sourcebook.agent.definition.problems import CODES
from sourcebook.agent.definition.scaffold import MANUAL, TEMPLATES
from sourcebook.errors import NotFoundError
from sourcebook.readers import markdown
from sourcebook.readers.base import ReadOptions
from sourcebook.text import bm25
from sourcebook.text.chunking import chunk_blocks
from sourcebook.text.query import parse_query
from sourcebook.text.terms import content_terms, index_terms

Domain = Literal["design", "schema", "docs"]

SNIPPET_CHARS = 300
MIN_SHARE_OF_BEST = 0.25
_DESIGN_PAGE = "architecture"


@dataclass(frozen=True, slots=True)
class Section:
    file: str
    heading: str
    text: str
    domain: Domain


def pages() -> list[str]:
    return sorted(path.stem for path in MANUAL.glob("*.md"))


def page(slug: str) -> tuple[str, str]:
    """Return the title and the Markdown of a manual page."""
    if slug not in pages():
        raise NotFoundError(f"There is no page {slug[:80]!r}. The pages are: {', '.join(pages())}.")
    text = (MANUAL / f"{slug}.md").read_text("utf-8")
    return text.partition("\n")[0].lstrip("# "), text


def schema(kind: str) -> dict[str, Any]:
    if kind not in schemas.KINDS:
        raise NotFoundError(
            f"There is no schema {kind[:80]!r}. There are: {', '.join(sorted(schemas.KINDS))}."
        )
    return schemas.json_schema(kind)


def skills() -> list[schemas.SkillFile]:
    catalogue = read_kind(Folder.find(TEMPLATES["yaml"]), "skill", schemas.SkillFile, [])
    return [spec for _, spec in catalogue.valid.values()]


def search(query: str, domain: Domain | None) -> list[tuple[Section, float]]:
    """Return matching sections with their BM25 scores, best first.

    The manual is too small to need a store.
    """
    by_section = _term_counts()
    mean = fmean(counts.total() for counts in by_section.values())
    weights = {
        term: bm25.idf(sum(term in counts for counts in by_section.values()), len(by_section))
        for term in parse_query(query, phrases=False).terms
    }
    scores = {
        section: sum(weights[term] * bm25.saturate(counts[term], counts.total(), mean) for term in shared)
        for section, counts in by_section.items()
        if domain in (None, section.domain) and (shared := weights.keys() & counts.keys())
    }
    floor = MIN_SHARE_OF_BEST * max(scores.values(), default=0)
    return sorted((pair for pair in scores.items() if pair[1] >= floor), key=lambda pair: -pair[1])


def snippet(section: Section, query: str) -> str:
    """Return an excerpt that starts at the line with the most query terms."""
    wanted, lines = content_terms(query), section.text.splitlines()
    best = max(range(len(lines)), key=lambda at: len(wanted & content_terms(lines[at])))
    return " ".join(" ".join(lines[best:]).split())[:SNIPPET_CHARS]


@cache
def _term_counts() -> dict[Section, Counter[str]]:
    return {section: Counter(index_terms(section.heading, section.text)) for section in _sections()}


def _sections() -> Iterator[Section]:
    for slug in pages():
        domain: Domain = "design" if slug == _DESIGN_PAGE else "docs"
        for chunk in chunk_blocks(markdown.read(page(slug)[1].encode(), ReadOptions()).blocks):
            yield Section(f"docs/{slug}.md", " > ".join(chunk.headings), chunk.text, domain)
    for kind in schemas.KINDS:
        whole = schema(kind)
        for part in (whole, *whole.get("$defs", {}).values()):
            keys = (f"{key}: {value.get('description', '')}" for key, value in part["properties"].items())
            text = "\n".join([part.get("description", ""), *keys])
            yield Section(f"schemas/{kind}", f"{kind} > {part['title']}", text, "schema")
    for code, (meaning, fix) in CODES.items():
        yield Section("codes", code, f"{meaning} {fix}", "schema")
