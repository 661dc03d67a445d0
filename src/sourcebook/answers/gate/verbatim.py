"""Checks what must be copied exactly: whole sentences, quotations, commands and identifiers."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches

import regex

from sourcebook.answers.gate.markers import QUOTATION
from sourcebook.answers.gate.passages import Excerpt, Fault, Passage, Sentence, bare, negates, normalise
from sourcebook.text.english import NEGATORS
from sourcebook.text.inline import links_in
from sourcebook.text.marks import STRUCK_OUT, current
from sourcebook.text.tables import split_row
from sourcebook.text.terms import words

# Two names with this share of their characters in common are one name and a wrong copy of it.
LOOKALIKE = 0.8
# Two sentences with this share of their words in common are compared word by word.
NEAR_COPY = 0.6
_INLINE_CODE = regex.compile(r"(?P<ticks>`{1,2})(?P<code>[^`\n]+)(?P=ticks)")
_ELLIPSIS = regex.compile(r"\[?(?:\.\.\.|…)\]?")
# A lead-in that certainly forbids what follows. One that only has a "not" is left to the model.
_PROHIBITION = regex.compile(
    r"""(?x)(?:^|,\ )(?:never|do\ not|don't)(?:\ (?:ever\ )?(?:run|use|do|execute)\b[^,;]*)?:$
    | \b(?:must|should|may|shall)\ (?:not|never)(?:\ (?:run|use|do|execute)\b[^,;]*)?:$"""
)
_PROMPT = regex.compile(r"^(?:\$|>>>) ")
_PLACEHOLDER = regex.compile(
    r"<\w[\w -]{0,40}>|\$?\{\{?[\w .$-]{1,40}\}\}?|\$[A-Za-z_]\w*|\b[A-Z][A-Z_]{2,}\b"
)
_CODE_WORD = regex.compile(r"""(?:<\w[\w -]{0,40}>|\{\{[\w .$-]{1,40}\}\}|[^\s`=,;"'()\[\]])+(?<![.:])""")
_OPTION_OR_ADDRESS = regex.compile(r"--?[A-Za-z][\w-]*|https?://\S+|[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_IDENTIFIER = regex.compile(
    r"""(?xa)(?<![\w/.-])(?:
        https?://[^\s<>()"'`]*[\w/] | [\w.+-]+@[\w-]+(?:\.[\w-]+)+ | --[a-z][\w-]* | (?<!\S)-[a-zA-Z]\b
      | ~?(?:/[\w.-]*\w){2,} | \d+(?:\.\d+){2,}(?:/\d+)?
      | [A-Za-z]+(?:[./-][A-Za-z]+)*[./-]?[\d_]\w*(?:[./-]\w*\d\w*)*
    )"""
)


def copied_from(plain: str, row: str | None, passages: Sequence[Passage]) -> Excerpt | None:
    """Return the excerpt that a statement repeats whole. Part of a sentence may mean something else."""
    said, cells = bare(plain), list(split_row(row)) if row else []
    # A row shown under no header is compared by its cells.
    is_headless = bool(cells) and plain == "; ".join(filter(None, cells))
    for excerpt in (one for passage in passages for one in passage.excerpts):
        lead_in = excerpt.unit.lead_in
        is_copy = (
            (said in (excerpt.bare, current(excerpt.bare)) and not negates(lead_in))
            or (bool(lead_in) and f"{bare(lead_in)} {excerpt.bare}" == said)
            or (is_headless and cells in (excerpt.cells, list(split_row(excerpt.unit.text))))
        )
        # Capitals do not matter in prose, but they do in a command.
        if is_copy and all(_holds(excerpt.passage.text, code) for code in _inline_code(current(plain))):
            return excerpt
    return None


def filled_placeholders(text: str, passages: Sequence[Passage]) -> dict[str, str]:
    """Map each word of code in `text` that fills in a placeholder, such as `<host>`, to that placeholder.

    A word that is nothing but a placeholder fits any value, so the word before it must agree too.
    """
    if "`" not in text and "~~~" not in text:
        return {}
    templates = dict.fromkeys(
        pair
        for passage in passages
        for pair in _words_with_previous(passage.text)
        if _PLACEHOLDER.search(pair[1])
    )
    filled: dict[str, str] = {}
    for code in _code_lines(text) if text.lstrip().startswith(("```", "~~~")) else _inline_code(text):
        for previous, word in _words_with_previous(code):
            fitting = (
                template
                for before, template in templates
                if _fills(word, template)
                and (before == filled.get(previous, previous) or _has_fixed_part(template))
            )
            if not any(word == template for _, template in templates) and (template := next(fitting, None)):
                filled[word] = template
    return filled


def replace_words(text: str, replacements: dict[str, str]) -> str:
    """Replace whole words of code."""
    return _CODE_WORD.sub(lambda word: replacements.get(word[0], word[0]), text) if replacements else text


def code_source(block: str, lead_in: str, passages: Sequence[Passage]) -> Excerpt | Fault:
    """Return where a fenced block comes from. Each line must be a whole line or command there, in order."""
    commands = [(line, one) for passage in passages for one in passage.excerpts for line in _commands(one)]
    filled = filled_placeholders(block, passages)
    first, position = None, 0
    for line in _code_lines(block):
        forms = {line, replace_words(line, filled)}
        matches = [
            at for at, command in enumerate(commands) if any(_is_command(one, *command) for one in forms)
        ]
        later = [at for at in matches if at >= position]
        if not later:
            trouble = "is out of order" if matches else "is not in the passage as written"
            return Fault(f"The line `{line}` {trouble}.")
        position = later[0]
        source = commands[position][1]
        if _PROHIBITION.search(bare(source.unit.lead_in)) and not negates(lead_in):
            return Fault(f'The passage warns against this code: "{source.unit.lead_in}"')
        first = first or source
    return first or Fault("The code block is empty.")


def quotation_fault(claim: Sentence, passages: Sequence[Passage]) -> Fault | None:
    prose = _INLINE_CODE.sub(lambda code: code["code"].replace('"', "\0"), claim.text)
    for match in QUOTATION.finditer(prose):
        quoted = match["words"].replace("\0", '"')
        pieces = [bare(piece).strip(" ,;:!?") for piece in _ELLIPSIS.split(quoted)]
        # Struck-out words may be quoted only with their mark.
        texts = (passage.evidence.text if STRUCK_OUT in quoted else passage.text for passage in passages)
        if not any(_holds_in_order(bare(text), pieces) for text in texts):
            return Fault(f'The quotation "{quoted}" is not in the passage.')
    return None


def link_fault(written: str, passages: Sequence[Passage]) -> Fault | None:
    """Fail a link to an address that the passages lack, or that takes the words of another of their links."""
    theirs = [link for passage in passages for excerpt in passage.excerpts for link in excerpt.links]
    for link in links_in(written):
        meant = [other.address for other in theirs if bare(other.words) == bare(link.words)]
        if meant and link.address not in meant:
            return Fault(f'The passage links "{link.words}" to {meant[0]}.')
        if not any(
            _holds(f"{one.text} {one.evidence.citation.rpartition('#')[0]}", link.address) for one in passages
        ):
            return Fault(f"{link.address} is not in the passage.")
    return None


def negation_fault(claim: Sentence, excerpt: Excerpt) -> Fault | None:
    """Fail a copy of a sentence that differs from it in nothing but one "not", its own or its lead-in's."""
    if bare(claim.text) == excerpt.bare and _PROHIBITION.search(bare(excerpt.unit.lead_in)):
        return Fault(f'It leaves out the lead-in "{excerpt.unit.lead_in}"', excerpt)
    ours, theirs = ([word.text for word in words(one.text)] for one in (claim, excerpt))
    same_otherwise = [word for word in ours if word not in NEGATORS] == [
        word for word in theirs if word not in NEGATORS
    ]
    if same_otherwise and abs(len(ours) - len(theirs)) == 1:
        return Fault(f"It {'adds' if len(ours) > len(theirs) else 'drops'} a negation.", excerpt)
    return None


def replaced_words(claim: Sentence, excerpt: Excerpt) -> tuple[str, str] | None:
    """If a claim copies an excerpt but for a few words in one place, return its words and the excerpt's."""
    ours, theirs = (one.text.rstrip(".").split() for one in (claim, excerpt))
    matcher = SequenceMatcher(None, ours, theirs)
    changes = [change for change in matcher.get_opcodes() if change[0] == "replace"]
    if len(changes) != 1 or matcher.ratio() < NEAR_COPY:
        return None
    _, start, end, their_start, their_end = changes[0]
    return " ".join(ours[start:end]), " ".join(theirs[their_start:their_end])


def identifier_fault(claim: Sentence, passages: Sequence[Passage]) -> Fault | None:
    """Fail an option or address that the passages lack, and any name that is a wrong copy of one of theirs.

    Another unknown name may be the reader's own, such as their file's, so it is left to the model.
    """
    text = " ".join(f"{passage.text} {passage.evidence.citation}" for passage in passages)
    in_code = [word for code in _inline_code(claim.text) for word in _CODE_WORD.findall(code)]
    unknown = [word for word in in_code if not _holds(text, word) and not word[0].isdigit()]
    unknown += [name for name in _IDENTIFIER.findall(claim.text) if not _holds_loosely(text, name)]
    if not unknown:
        return None
    names = {*_CODE_WORD.findall(text), *_IDENTIFIER.findall(text)}
    unused = sorted(name for name in names if not _holds(claim.text, name))
    for name in unknown:
        if original := _lookalike(name, unused):
            holder = (one for passage in passages for one in passage.excerpts if original in one.text)
            return Fault(f"{name} is not in the passage, which has {original}.", next(holder, None))
        if _OPTION_OR_ADDRESS.fullmatch(name):
            return Fault(f"{name} is not in the passage.")
    return None


def _lookalike(name: str, others: list[str]) -> str | None:
    """Return the name that this one cuts short, or differs from only in case, digits or a few letters."""

    def shape(word: str) -> str:
        return regex.sub(r"\d+", "0", word.casefold())

    alike = (
        one
        for one in others
        if shape(one) == shape(name) or regex.match(rf"{regex.escape(name)}[-_./]\w", one)
    )
    # Plain words have near spellings that are only other forms of them, such as plurals.
    close = [] if name.isalpha() else get_close_matches(name, others, 1, LOOKALIKE)
    return next(alike, None) or next((one for one in close if not name.startswith(one)), None)


def _words_with_previous(code: str) -> Iterator[tuple[str, str]]:
    found = _CODE_WORD.findall(code)
    return zip(["", *found], found, strict=False)


def _fills(word: str, template: str) -> bool:
    """An option is no value, and one word in capitals for another, such as `GET` for `POST`, is a change."""
    pattern = ".+".join(map(regex.escape, _PLACEHOLDER.split(template, 3)))
    is_value = not word.startswith("-") and not (word.isupper() and template.isalpha())
    return is_value and bool(regex.fullmatch(pattern, word))


def _has_fixed_part(template: str) -> bool:
    return bool(regex.search(r"\w{3}", _PLACEHOLDER.sub(" ", template)))


def _holds_in_order(text: str, pieces: list[str]) -> bool:
    position = 0
    for piece in filter(None, pieces):
        found = regex.compile(rf"(?<![a-z\d]){regex.escape(piece)}(?![a-z\d])").search(text, position)
        if not found:
            return False
        position = found.end()
    return True


def _holds(text: str, code: str) -> bool:
    """Whether `code` is in `text`, and is not the start or end of a longer name or path."""
    before = r"(?<![\w-])" if code[:1].isalnum() or code[:1] == "-" else ""
    after = r"(?![\w-]|[./]\w)" if code[-1:].isalnum() else ""
    return bool(regex.search(f"{before}{regex.escape(code)}{after}", text))


def _holds_loosely(text: str, name: str) -> bool:
    """Whether an identifier in prose is in `text`, whatever its case, spaces and hyphens."""
    if name.startswith("-"):
        return _holds(text, name)
    pieces = map(regex.escape, regex.findall(r"[A-Za-z]|\d+|[^\w/-]", name))
    return bool(
        regex.search(rf"(?i)(?<![A-Za-z\d]|\d\.)v?{'[-_ ()/]{0,2}'.join(pieces)}s?(?![A-Za-z\d_]|\.\d)", text)
    )


def _inline_code(text: str) -> list[str]:
    return [normalise(match["code"]) for match in _INLINE_CODE.finditer(text)]


def _code_lines(block: str) -> list[str]:
    body = regex.sub(r"^[^\n]*\n|\n[ \t]*(?:`{3,}|~{3,})$", "", block.replace("\r", "")).replace("\\\n", " ")
    return [_PROMPT.sub("", normalise(line)) for line in body.split("\n") if line.strip()]


def _commands(excerpt: Excerpt) -> list[str]:
    if excerpt.unit.kind == "code":
        return _code_lines(excerpt.unit.text)
    plain = current(excerpt.unit.plain)
    return [_PROMPT.sub("", code) for code in _inline_code(plain)] or [normalise(plain)]


def _is_command(line: str, command: str, excerpt: Excerpt) -> bool:
    """Marked code must be repeated whole, bar a comment. In unmarked text its ends cannot be known."""
    if excerpt.unit.kind == "code" or "`" in excerpt.unit.plain:
        return line in (command, command.partition(" # ")[0])
    return _holds(command, line)
