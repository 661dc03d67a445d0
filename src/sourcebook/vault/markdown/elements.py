"""Converts a wiki page to a tree of elements, so that a browser can show it without parsing markup."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode
from pydantic import Field

from sourcebook.vault.markdown.markup import links_in, pins_in, sources_in
from sourcebook.vault.records import VaultRecord

_BRACKETED = re.compile(r"\[\[[^\[\]\n]{1,2000}\]\]|\[(?:\\.|[^\[\]\\\n]){1,5000}\](?!\()")


class Element(VaultRecord):
    """A Markdown element, or a link to `target` with the tag `page`, `pin` or `web`."""

    tag: str
    children: list["Element | str"] = Field(default_factory=list)
    target: str | None = None
    start: int | None = None
    """The first number of a list."""


def elements_of(body: str, path: str) -> list[Element | str]:
    """Parse a page's body. HTML stays text and an image becomes its description, so nothing is fetched."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("link", "bracketed", _bracketed)
    return list(_children(SyntaxTreeNode(parser.parse(body)), posixpath.dirname(path)))


def _bracketed(state: StateInline, silent: bool) -> bool:
    """Parse a wiki link or a pin. A `[source:id]` only repeats its pin, so it is dropped."""
    found = _BRACKETED.match(state.src, state.pos, state.posMax)
    if not found or not (links_in(found[0]) or pins_in(found[0]) or sources_in(found[0])):
        return False
    if not silent:
        state.push("bracketed", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _children(parent: SyntaxTreeNode, folder: str) -> Iterator[Element | str]:
    for node in parent.children:
        inside = list(_children(node, folder))
        if node.type == "bracketed":
            label = node.content.strip("[]").rpartition("|")[2]
            yield from (Element(tag="page", children=[label], target=to) for to in links_in(node.content))
            yield from (Element(tag="pin", target=pin) for pin in pins_in(node.content))
        elif node.type == "link":
            yield _link(str(node.attrs["href"]), inside, folder)
        elif node.type in ("fence", "code_block", "code_inline"):
            yield Element(tag="pre" if node.block else "code", children=[node.content])
        elif node.type in ("inline", "image") or node.hidden:
            yield from inside
        elif node.type in ("text", "softbreak"):
            yield node.content or " " * (node.type == "softbreak")
        else:
            start = node.attrs.get("start")
            yield Element(tag=node.tag, children=inside, start=None if start is None else int(start))


def _link(address: str, label: list[Element | str], folder: str) -> Element:
    if re.match(r"(?i)https?://", address):
        return Element(tag="web", children=label, target=address)
    if (path := unquote(address.partition("#")[0])).endswith(".md"):
        return Element(tag="page", children=label, target=posixpath.normpath(posixpath.join(folder, path)))
    return Element(tag="span", children=label)
