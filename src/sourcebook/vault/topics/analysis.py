"""Extracts what a compile needs from each source. The result is cached in a file for each version."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import regex
from pydantic import Field, ValidationError

from sourcebook.answers.relevance.excerpts import Excerpt, continues, excerpts
from sourcebook.core.book import Sourcebook
from sourcebook.core.inventory import Version, text_hash
from sourcebook.errors import MissingExtraError, ReadError, TooLargeError
from sourcebook.records import Document, Gap
from sourcebook.text.inline import visible_text
from sourcebook.text.marks import current, is_hidden
from sourcebook.text.passages import digest_of
from sourcebook.vault.code.languages import is_code
from sourcebook.vault.code.module_reader import read_module
from sourcebook.vault.code.records import Module
from sourcebook.vault.layout import Vault, text_of
from sourcebook.vault.markdown.quotations import Quote, is_stated, quote_of
from sourcebook.vault.names import slug, source_id_of
from sourcebook.vault.records import VaultRecord
from sourcebook.vault.topics.frames import frame_of
from sourcebook.vault.topics.subjects import abbreviations, names_in
from sourcebook.vault.topics.vocabulary import key_of

FORMAT = 7
"""Increase this whenever the content of an analysis changes."""
CLAIM_CHARS = 450

_LOWER_WORD = regex.compile(r"(?<= )\p{Ll}{2,}+(?=[ ,]|\.(?!\S))")
_ADDRESS = regex.compile(r"(?<!\S)\S*?(?:\w@\w|://)\S*")
# A line of a table of contents that its reader did not recognise.
_CONTENTS = regex.compile(r"\.{4,} ?\d|(?:\. ){4}|^\W*\d+(?:\.\d+)+\.? [^.]+\. \d+(?:\.\d+)+\.? ")


class Claim(NamedTuple):
    """A sentence that can be understood alone."""

    text: str
    pin: str
    frame: str
    """Its subject terms, from `frame_of`."""


class Analysis(VaultRecord):
    recipe: str = ""
    """The cache key: everything that it was made from. It is empty if the analysis is incomplete."""
    title: str = ""
    quotes: list[Quote] = Field(default_factory=list)
    words: list[str] = Field(default_factory=list)
    """The keys of each quote's words, outside addresses. There are none if it needs the quote before it."""
    claims: list[Claim] = Field(default_factory=list)
    names: dict[str, bool] = Field(default_factory=dict)
    """Each name, and whether some sentence has it as its subject."""
    abbreviations: dict[str, str] = Field(default_factory=dict)
    lower_words: str = ""
    """The words that the source writes in lower case, which distinguishes `Data` from `Acme`."""
    module: Module | None = None


def analyse_all(vault: Vault, versions: Sequence[Version]) -> tuple[dict[str, Analysis], list[Gap]]:
    """Return the analyses by source id, and the gaps. The caller must hold the `compile` lock.

    An analysis with a gap gets no cache key, so it is tried again next time.
    """
    folder = vault.state / "analyses"
    cached = vault.files(folder, ".json")
    analyses, gaps = {}, list[Gap]()
    for version in versions:
        source_id = source_id_of(version.entry.doc_id or "")
        cache_key = f"{FORMAT} {version.text_hash} {version.entry.source} {version.entry.content_hash}"
        path, analysis = cached.pop(f"{source_id}.json", None), None
        with suppress(ValidationError):
            analysis = path and Analysis.model_validate_json(text_of(path) or "")
        if not analysis or analysis.recipe != cache_key:
            analysis, gap = _analyse(vault.book, version)
            if gap:
                gaps.append(gap)
            else:
                analysis.recipe = cache_key
            vault.write(folder / f"{source_id}.json", analysis.to_json(indent=None), durable=False)
        analyses[source_id] = analysis
    for path in cached.values():
        vault.delete(path)
    return analyses, gaps


def _analyse(book: Sourcebook, version: Version) -> tuple[Analysis, Gap | None]:
    """Analyse one version. The analysis is empty if another process has changed the document since."""
    document = book.get(version.entry.doc_id or "")
    digests = (digest_of(chunk.text) for chunk in document.chunks)
    if not document.found or text_hash(document.title, digests) != version.text_hash:
        message = "It was changed or deleted during the compile. Run `sourcebook compile` again."
        return Analysis(), Gap("changed_file", document.doc_id, message)
    with book.services.corpus.read() as view:
        contents = {one.chunk.text for one in view.passages_of(document.doc_id) if one.chunk.is_contents}
    analysis = _analyse_text(replace(document, chunks=[c for c in document.chunks if c.text not in contents]))
    try:
        analysis.module = read_module(book, document)
    except (MissingExtraError, ReadError, TooLargeError) as error:
        return analysis, Gap(error.code, document.doc_id, str(error))
    return analysis, None


def _analyse_text(document: Document) -> Analysis:
    analysis, is_prose = Analysis(title=document.title), not is_code(document.doc_id)
    for excerpt, quote, stands_alone in _quotes(document):
        analysis.quotes.append(quote)
        analysis.words.append(key_of(_ADDRESS.sub("", quote.text)) if stands_alone and is_prose else "")
        for unit in excerpt.units:
            if is_prose and unit.kind in ("sentence", "item") and is_stated(unit.text):
                sentence = visible_text(current(unit.plain))
                for name, is_subject in names_in(sentence):
                    analysis.names[name] = is_subject or analysis.names.get(name, False)
                if 0 < len(sentence) <= CLAIM_CHARS and (frame := frame_of(sentence)):
                    analysis.claims.append(Claim(sentence, quote.pin, frame))
    text = " ".join(quote.text for quote in analysis.quotes)
    analysis.abbreviations = dict(abbreviations(text))
    analysis.lower_words = " ".join(sorted(set(_LOWER_WORD.findall(text))))
    return analysis


def _quotes(document: Document) -> Iterator[tuple[Excerpt, Quote, bool]]:
    """Yield what a page may state, and whether it stands alone: the rest of a long list does not."""
    last: tuple[Excerpt, Quote] | None = None
    for chunk in document.chunks:
        for at, excerpt in enumerate(excerpts(chunk.text)):
            path = [*chunk.headings, excerpt.heading]
            shown = dict.fromkeys(visible_text(current(heading)) for heading in path)
            headings = tuple(one for one in shown if one and _letters(one) != _letters(document.title))
            quote = quote_of(excerpt, chunk.text, chunk.pin, headings)
            if quote.text and not any(map(is_hidden, path)) and not _CONTENTS.search(quote.text):
                runs_on = last and not at and last[1].headings == headings and continues(last[0], excerpt)
                yield excerpt, quote, not runs_on
                last = excerpt, quote


def _letters(heading: str) -> str:
    return slug(heading).replace("-", "")
