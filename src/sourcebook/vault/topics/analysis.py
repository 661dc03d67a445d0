"""Extracts what a compile needs from each source. The result is cached in a file for each version."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import regex
from pydantic import ValidationError

from sourcebook.core.book import Sourcebook
from sourcebook.core.inventory import Version, text_hash
from sourcebook.errors import MissingExtraError, ModelError, ReadError, TooLargeError
from sourcebook.records import Chunk, Document, Gap
from sourcebook.text.inline import visible_text
from sourcebook.text.marks import STRUCK_OUT, is_hidden
from sourcebook.text.passages import digest_of
from sourcebook.text.units import units
from sourcebook.vault.code.module_reader import read_module
from sourcebook.vault.code.records import Module
from sourcebook.vault.layout import Vault, text_of
from sourcebook.vault.names import source_id_of
from sourcebook.vault.records import VaultRecord
from sourcebook.vault.topics.frames import frame_of
from sourcebook.vault.topics.phrases import Phrase, find_phrases

if TYPE_CHECKING:
    from sourcebook.backends.store.vectors import Matrix

FORMAT = 5
"""Increase this whenever the content of an analysis changes."""
QUOTE_CHARS = range(12, 451)
MIN_PHRASES, PHRASES_PER_PASSAGE = 30, 3
EMBEDDED_PHRASES = 6
"""How many phrases are embedded, plus one for every five passages."""
MAX_SECTIONS = 30

_LOWER_WORD = regex.compile(r"(?<= )\p{Ll}{2,}+(?=[ ,]|\.(?!\S))")
_NUMBERED = regex.compile(r"\d+(?:\.\d+)+\.? ")
_PROSE = regex.compile(r"\p{Ll}{2}\S* +\S+ +\S|\p{Lo}{4}")
# A line of a table of contents, or a pointer to a numbered section.
_CONTENTS = regex.compile(
    r"\.{4}|(?:\. ){4}|(?:\b\p{Lu}\S*|\d) (?:\d+|\p{Lu})(?:\.\d+)+\.$|\d (?:Item )?\d+\p{Lu}?\.$"
)


class Quote(NamedTuple):
    text: str
    """A sentence or table row, verbatim but for its line breaks and markup."""
    pin: str
    frame: str
    """The sentence's subject terms, from `frame_of`."""


class Analysis(VaultRecord):
    recipe: str = ""
    """The cache key: everything that it was made from. It is empty if the analysis is incomplete."""
    quotes: list[Quote]
    phrases: dict[str, Phrase]
    lower_words: str
    """The words that the source writes in lower case, which distinguishes `Data` from `Acme`."""
    sections: list[tuple[str, str]]
    """The main headings, each with the pin of its first passage."""
    module: Module | None = None


def analyse_all(vault: Vault, versions: Sequence[Version]) -> tuple[dict[str, Analysis], list[Gap]]:
    """Return the analyses by source id, and the gaps. The caller must hold the `compile` lock.

    An analysis with a gap gets no cache key, so it is tried again next time.
    """
    folder = vault.state / "analyses"
    cached = vault.files(folder, ".json")
    analyses, gaps, embedded = {}, list[Gap](), dict[str, "Matrix"]()
    for version in versions:
        source_id = source_id_of(version.entry.doc_id or "")
        cache_key = f"{FORMAT} {version.text_hash} {version.embedded_by} {version.entry.source}"
        cache_key += f" {version.entry.content_hash}"
        path, analysis = cached.pop(f"{source_id}.json", None), None
        with suppress(ValidationError):
            analysis = path and Analysis.model_validate_json(text_of(path) or "")
        if not analysis or analysis.recipe != cache_key:
            analysis, gap = _analyse(vault.book, version, embedded)
            if gap:
                gaps.append(gap)
            else:
                analysis.recipe = cache_key
            vault.write(folder / f"{source_id}.json", analysis.to_json(indent=None), durable=False)
        analyses[source_id] = analysis
    for path in cached.values():
        vault.delete(path)
    return analyses, gaps


def _analyse(
    book: Sourcebook, version: Version, embedded: dict[str, "Matrix"]
) -> tuple[Analysis, Gap | None]:
    """Analyse one version. The analysis is empty if another process has changed the document since."""
    document = book.get(version.entry.doc_id or "")
    digests = (digest_of(chunk.text) for chunk in document.chunks)
    if not document.found or text_hash(document.title, digests) != version.text_hash:
        message = "It was changed or deleted during the compile. Run `sourcebook compile` again."
        return _analyse_text(Document(False, document.doc_id)), Gap("changed_file", document.doc_id, message)
    analysis = _analyse_text(document)
    try:
        analysis.module = read_module(book, document)
        if version.embedded_by:
            _weigh_by_meaning(book, version, analysis.phrases, embedded)
    except (MissingExtraError, ModelError, ReadError, TooLargeError) as error:
        return analysis, Gap(error.code, document.doc_id, str(error))
    return analysis, None


def _analyse_text(document: Document) -> Analysis:
    quotes = list({quote.text: quote for chunk in document.chunks for quote in _quotes(chunk)}.values())
    starts: dict[tuple[str, ...], str] = {}
    for chunk in document.chunks:
        for depth in range(len(chunk.headings)):
            starts.setdefault(tuple(chunk.headings[: depth + 1]), chunk.pin)
    limit = MIN_PHRASES + PHRASES_PER_PASSAGE * len(document.chunks)
    phrases = find_phrases([quote.text for quote in quotes], document.title, (p[-1] for p in starts), limit)
    main = set(sorted(starts, key=len)[:MAX_SECTIONS])
    sections = [
        (path[-1], pin) for path, pin in starts.items() if path in main and path[-1] != document.title
    ]
    lower = " ".join(sorted(set(_LOWER_WORD.findall(" ".join(quote.text for quote in quotes)))))
    return Analysis(quotes=quotes, phrases=phrases, lower_words=lower, sections=sections)


def _quotes(chunk: Chunk) -> Iterator[Quote]:
    """Yield the sentences and rows that a page may state. What is struck out or hidden is not among them."""
    for unit in () if any(map(is_hidden, chunk.headings)) else units(chunk.text):
        if STRUCK_OUT in unit.text or is_hidden(unit.text):
            continue
        text = visible_text(" ".join(unit.text.split()) if unit.kind == "row" else unit.plain)
        is_prose = unit.kind in ("sentence", "item", "row") and _PROSE.search(text)
        is_contents = _CONTENTS.search(text[-40:]) or (_NUMBERED.match(text) and text[-1] != ".")
        if is_prose and len(text) in QUOTE_CHARS and not is_contents:
            yield Quote(text, chunk.pin, "" if unit.kind == "row" else frame_of(text))


def _weigh_by_meaning(
    book: Sourcebook, version: Version, phrases: dict[str, Phrase], embedded: dict[str, "Matrix"]
) -> None:
    """Scale the weights of the top phrases, up to double, by their similarity to the whole document."""
    keys = sorted(phrases, key=lambda key: -phrases[key].weight)[
        : EMBEDDED_PHRASES + version.entry.chunks // 5
    ]
    centre = book.inventory.centre(version.entry.doc_id or "") if keys else None
    if centre is None:
        return
    embedder = book.models.embedder()
    if embedder.fingerprint != version.embedded_by:
        raise ModelError("Its vectors are from another model. Run `sourcebook reindex`.")
    if new := sorted({phrases[key].label for key in keys} - embedded.keys()):
        embedded.update(zip(new, embedder.embed_passages(new), strict=True))
    keys.sort(key=lambda key: float(embedded[phrases[key].label] @ centre))
    for place, key in enumerate(keys, 1):
        phrase = phrases[key]
        phrases[key] = phrase._replace(weight=phrase.weight * (0.7 + 1.3 * (place / len(keys)) ** 2))
