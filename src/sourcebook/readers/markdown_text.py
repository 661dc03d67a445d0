"""The text that a person reads in inline Markdown."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from html import escape

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from sourcebook.readers.base import ReadOptions
from sourcebook.text.inline import code, link
from sourcebook.text.marks import struck

_INLINE_TAGS = frozenset(
    [
        "a",
        "abbr",
        "b",
        "big",
        "cite",
        "code",
        "del",
        "em",
        "font",
        "i",
        "ins",
        "kbd",
        "mark",
        "q",
        "rp",
        "rt",
        "ruby",
        "s",
        "samp",
        "small",
        "span",
        "strike",
        "strong",
        "sub",
        "sup",
        "tt",
        "u",
        "var",
        "wbr",
    ]
)
_SPACING_TAGS = frozenset(
    [
        "br",
        "p",
        "div",
        "ul",
        "ol",
        "li",
        "img",
        "details",
        "summary",
        "picture",
        "hr",
        "h1",
        "h2",
        "h3",
        "h4",
        "h5",
        "h6",
    ]
)
# Anything else in angle brackets, such as `<hostname>` or `List<String>`, is the author's text.
_HTML_TAGS = _INLINE_TAGS.union(
    _SPACING_TAGS,
    [
        "article",
        "aside",
        "audio",
        "blockquote",
        "body",
        "caption",
        "center",
        "col",
        "colgroup",
        "dd",
        "dl",
        "dt",
        "figcaption",
        "figure",
        "footer",
        "head",
        "header",
        "html",
        "iframe",
        "link",
        "main",
        "meta",
        "nav",
        "pre",
        "script",
        "section",
        "source",
        "style",
        "table",
        "tbody",
        "td",
        "tfoot",
        "th",
        "thead",
        "tr",
        "video",
    ],
)
_TAG = re.compile(r"</?([a-zA-Z][\w-]*)[^<>]*>")


def escape_placeholders(markup: str) -> str:
    """Escape words in angle brackets, such as `<hostname>`, so that they survive as text."""
    return _TAG.sub(lambda tag: tag[0] if _is_markup(tag) else escape(tag[0]), markup)


def _is_markup(tag: re.Match[str]) -> bool:
    """Return whether angle brackets hold HTML or a component with attributes, and not a placeholder."""
    return tag[1].lower() in _HTML_TAGS or tag[0].startswith("</") or "=" in tag[0]


def inline_tokens(node: SyntaxTreeNode) -> list[Token]:
    token = node.children[0].token if node.children else None
    return token.children or [] if token else []


def plain_text(tokens: Sequence[Token], options: ReadOptions) -> str:
    """Return the text on one line, with its marks. If it has HTML tags, the HTML reader interprets them."""
    if not any(map(_is_tag, tokens)):
        return " ".join(_joined(tokens, str).split())
    from sourcebook.readers.html import inline_text

    return inline_text(_joined(tokens, partial(escape, quote=False)), options)


def _is_tag(token: Token) -> bool:
    tag = _TAG.fullmatch(token.content) if token.type == "html_inline" else None
    return tag is not None and tag[1].lower() in _INLINE_TAGS | _SPACING_TAGS


def _joined(tokens: Sequence[Token], quoted: Callable[[str], str]) -> str:
    parts: list[str] = []
    opened: list[tuple[int, Token]] = []
    for previous, token in zip([*tokens[:1], *tokens], tokens, strict=False):
        if token.nesting == 1:
            opened.append((len(parts), token))
        elif token.nesting == -1:
            start, opening = opened.pop()
            is_badge = opening.type == "link_open" and len(parts) == start + 1 and previous.type == "image"
            before = "".join(parts[max(start - 1, 0) : start])
            if not is_badge:
                parts[start:] = [_marked(opening, "".join(parts[start:]), before, quoted)]
        elif token.type in ("softbreak", "hardbreak"):
            parts.append(" ")
        elif token.type == "image":
            parts.append(_joined(token.children or [], quoted))
        elif token.type == "code_inline":
            parts.append(quoted(code(token.content)))
        elif _is_tag(token):
            parts.append(token.content)
        elif token.content and not (token.type == "html_inline" and token.content.startswith("<!--")):
            parts.append(quoted(token.content))
    return "".join(parts)


def _marked(opening: Token, text: str, before: str, quoted: Callable[[str], str]) -> str:
    if opening.type == "link_open":
        return link(text, quoted(str(opening.attrs["href"])))
    if opening.type == "s_open":
        return struck(text)
    # Stars after a digit are arithmetic: 2*3*4 is not 234.
    return f"{opening.markup}{text}{opening.markup}" if before[-1:].isdigit() else text
