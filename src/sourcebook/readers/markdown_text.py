"""The text that a person reads in inline Markdown."""

import re
from collections.abc import Sequence
from html import escape

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from sourcebook.text.inline import code, link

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
_ALT = re.compile(r"""\balt=(?:"([^"]*)"|'([^']*)')""")


def escape_placeholders(markup: str) -> str:
    """Escape words in angle brackets, such as `<hostname>`, so that they survive as text."""
    return _TAG.sub(lambda tag: tag[0] if _is_markup(tag) else escape(tag[0]), markup)


def _is_markup(tag: re.Match[str]) -> bool:
    """Return whether angle brackets hold HTML or a component with attributes, and not a placeholder."""
    return tag[1].lower() in _HTML_TAGS or tag[0].startswith("</") or "=" in tag[0]


def inline_tokens(node: SyntaxTreeNode) -> list[Token]:
    token = node.children[0].token if node.children else None
    return token.children or [] if token else []


def text_of(node: SyntaxTreeNode) -> str:
    return plain_text(inline_tokens(node))


def plain_text(tokens: Sequence[Token]) -> str:
    parts: list[str] = []
    literal: list[bool] = []
    opened: list[tuple[int, str]] = []
    for token in tokens:
        if token.type in ("em_open", "strong_open"):
            # Stars after a digit are arithmetic: 2*3*4 is not 234.
            literal.append("".join(parts[-1:])[-1:].isdigit())
            parts.append(token.markup * literal[-1])
        elif token.type in ("em_close", "strong_close"):
            parts.append(token.markup if literal and literal.pop() else "")
        elif token.type in ("softbreak", "hardbreak"):
            parts.append(" ")
        elif token.type in ("s_open", "s_close"):
            parts.append("~~")  # Without its marks, a struck-out statement would read as true.
        elif token.type == "code_inline":
            parts.append(code(token.content))
        elif token.type == "link_open":
            opened.append((len(parts), str(token.attrs["href"])))
        elif token.type == "link_close":
            start, address = opened.pop()
            parts[start:] = [link("".join(parts[start:]), address)]
        elif token.type == "image":
            parts.append(plain_text(token.children or []))
        elif token.type == "html_inline":
            parts.append(_tag_text(token.content, parts[-1] if parts else ""))
        else:
            parts.append(token.content)
    return " ".join("".join(parts).split())


def _tag_text(markup: str, before: str) -> str:
    tag = _TAG.fullmatch(markup)
    if not tag:
        return "" if markup.startswith("<!--") else markup
    name = tag[1].lower()
    if name == "img" and (alt := _ALT.search(markup)):
        return f" {alt[1] or alt[2] or ''} "
    if markup == "<sup>" and before[-1:].isdigit():
        return "^"
    if name in ("del", "s", "strike"):
        return "~~"
    if name in _SPACING_TAGS:
        return " "
    return "" if name in _INLINE_TAGS else markup
