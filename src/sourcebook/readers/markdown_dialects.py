"""Parser rules for what site generators add to Markdown: notes, tabs, components and template tags.

Their markers become `label` tokens, which hold the words that the page shows, such as a tab's name. What
they enclose is ordinary Markdown. A component that encloses nothing becomes a paragraph.
"""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from sourcebook.readers.markdown_tags import TAG, tag_text

INDENT = 4

_IMPORT = re.compile(r"""import\s+(?:[^;'"]{1,500}?\sfrom\s+)?["'][^"'\n]+["']""")
_HAS_IMPORT = re.compile(
    r"""\A\s*import\s+[^;'"]{1,500}?\sfrom\s+["']|^import \w+ from ["']@(?:theme|site)/""", re.MULTILINE
)
# MkDocs: `!!! note "Title"`, `??? tip` and `=== "Linux"`, above indented content.
_ABOVE_INDENTED = re.compile(
    r"""(?:!!!|\?\?\?\+?) *(?P<kind>[a-zA-Z][\w-]*)[\w -]*+(?:"(?P<title>.*)")?|===[!+]* +"(?P<title2>.*)\""""
)
# Docusaurus, VitePress, Pandoc and MyST: `:::tip[Title]`, `::: tip Title`, `:::{note} Title` and `:::`.
_COLONS = re.compile(
    r":{3,}+ *+(?:\{?\.?(?P<kind>[a-zA-Z][\w.-]*+)\}?+(?:\[(?P<title>.*)\].*|(?P<title2>.*))|\{.*\})?"
)
_OPTION = re.compile(r":(?P<name>[\w-]+):(?: +(?P<value>.*))?")
# Kramdown's `{: .note}` and MyST's `(target)=`.
_ATTRIBUTES = re.compile(r"\{:[^{}]*\}|\([\w.:-]+\)=")
_ROLE = re.compile(r"\{[a-z][\w:-]*\}`(?P<words>[^`\n]+)`")
_REFERENCE = re.compile(r"""\]\(\s*\{\{[<%]\s*(?:rel)?ref\s+"?([^\s"]+)"?\s*[>%]\}\}""")
_HIGHLIGHT = re.compile(r"(?m)^([ \t>]*)(?:\{\{[<%]\s*/?|\{%-?\s*(?:end)?)highlight\b[^{}\n]*\}\}?[ \t]*$")
_LAYOUT = frozenset(
    [
        "admonition",
        "card",
        "code-group",
        "column",
        "columns",
        "container",
        "details",
        "div",
        "dropdown",
        "grid",
        "grid-item",
        "grid-item-card",
        "group-tab",
        "rubric",
        "tab",
        "tab-item",
        "tab-set",
        "tabs",
        "toggle",
    ]
)


def is_mdx(text: str) -> bool:
    return bool(_HAS_IMPORT.search(text))


def prepared(text: str) -> str:
    """Return the text with the constructs that have a CommonMark twin rewritten. Its lines stay."""
    text = re.sub(r"(?m)^(#{1,6})[\u00a0\u2000-\u200a\u202f\u3000]", r"\1 ", text)
    return _HIGHLIGHT.sub(r"\1```", _REFERENCE.sub(r"](\1", text)) if "{" in text else text


def add_dialects(parser: MarkdownIt, *, mdx: bool) -> None:
    parser.options["mdx"] = mdx
    if mdx:
        parser.disable("code")  # MDX indents what its components enclose.
    for rule in (_indented_note, _marker_line, _tag_line):
        parser.block.ruler.before(
            "table", rule.__name__, rule, {"alt": ["paragraph", "reference", "blockquote", "list"]}
        )
    parser.block.ruler.before("table", "module", _module_code)
    parser.inline.ruler.before("html_inline", "tag", _inline_tag)


def label_of(kind: str, title: str) -> str:
    """Return the words above a note or tab, such as `Warning: Back up first`."""
    name = "" if kind.lower() in _LAYOUT else kind.replace("seealso", "see also").capitalize()
    title = title.strip()
    return (
        title if not name or title.lower().startswith(name.lower()) else f"{name}: {title}".removesuffix(": ")
    )


def _text(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()


def _push(state: StateBlock, kind: str, content: str, start: int, end: int) -> None:
    token = state.push(kind, "", 0)
    token.content, token.map, token.children, state.line = content, [start, end], [], end


def _indented_note(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    found = None if state.is_code_block(start) else _ABOVE_INDENTED.fullmatch(_text(state, start))
    if found and not silent:
        _push(
            state,
            "label",
            label_of(found["kind"] or "", found["title"] or found["title2"] or ""),
            start,
            start + 1,
        )
        outer, state.blkIndent = state.blkIndent, state.sCount[start] + INDENT
        state.md.block.tokenize(state, start + 1, end)
        state.blkIndent = outer
    return bool(found)


def _marker_line(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    text = "" if state.is_code_block(start) else _text(state, start)
    found = _COLONS.fullmatch(text)
    if not (found or _ATTRIBUTES.fullmatch(text)):
        return False
    if not silent:
        after = start + 1
        while found and found["kind"] and after < end and _OPTION.fullmatch(_text(state, after)):
            after += 1
        title = re.sub(r"\{.*|^.*\}$", "", found["title"] or found["title2"] or "") if found else ""
        _push(state, "label", label_of(found["kind"] or "", title) if found else "", start, after)
    return True


def _tag_line(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read lines that hold nothing but components, template tags and their comments."""
    position, line, labels = state.bMarks[start] + state.tShift[start], start, []
    while not state.is_code_block(start) and (tag := TAG.match(state.src, position)):
        if (label := tag_text(tag, mdx=state.md.options["mdx"])) is None:
            break
        labels.append(label)
        line += tag[0].count("\n")
        rest = state.src[tag.end() : state.eMarks[line]] if line < end else "?"
        if not rest.strip():
            if not silent:
                words = " ".join(filter(None, labels))
                encloses = not tag[0].endswith("/>")
                if not encloses:
                    state.push("paragraph_open", "p", 1).map = [start, line + 1]
                _push(state, "label" if encloses else "inline", words, start, line + 1)
                if not encloses:
                    state.push("paragraph_close", "p", -1)
            return True
        position = tag.end() + len(rest) - len(rest.lstrip())
    return False


def _module_code(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Leave out MDX's imports. Its exports are kept as code, since they may hold the page's values."""
    text = _text(state, start)
    if not state.md.options["mdx"] or state.level or not text.startswith(("import", "export")):
        return False
    if found := _IMPORT.match(state.src, state.bMarks[start]):
        _push(state, "label", "", start, start + found[0].count("\n") + 1)
        return True
    if not re.match(r"export\s+(?:const|let|default|function)\b", text):
        return False
    after = next((line for line in range(start, end) if state.isEmpty(line)), end)
    _push(state, "code_block", state.getLines(start, after, 0, True), start, after)
    return True


def _inline_tag(state: StateInline, silent: bool) -> bool:
    if role := _ROLE.match(state.src, state.pos, state.posMax):
        words, end = re.sub(r"(?<=\S) <[^<>]*>$", "", role["words"]), role.end()
    elif (tag := TAG.match(state.src, state.pos, state.posMax)) and (
        text := tag_text(tag, mdx=state.md.options["mdx"], source=state.src)
    ) is not None:
        is_opening = text and not tag[0].endswith(("/>", "}"))
        words, end = f"{text}: " if is_opening else text, tag.end()
    else:
        return False
    if not silent:
        state.push("text", "", 0).content = words
    state.pos = end
    return True
