"""Markdown: CommonMark with tables, strikethrough, front matter and embedded HTML."""

import re
from collections import Counter
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.tree import SyntaxTreeNode

from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.control_codes import without_controls
from sourcebook.readers.front_matter import split_front_matter
from sourcebook.readers.grid import table_block
from sourcebook.readers.markdown_text import escape_placeholders, inline_tokens, plain_text, text_of
from sourcebook.readers.nesting import too_deep
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, relocated
from sourcebook.text.inline import visible_text
from sourcebook.text.tables import Row

MIN_CONTENTS_ENTRIES = 3

_EXPLICIT_ANCHOR = re.compile(r"\s*\{#([\w:.-]+)\}$")
_ALERT = re.compile(r"^\[!(\w+)\][-+]? *")
_NEVER_CLOSED = re.compile(
    r"\s*<(?:(script|style|pre|textarea)\b(?!.*</\1)|!--(?!.*-->)|\?(?!.*\?>))", re.IGNORECASE | re.DOTALL
)
_ADDRESS = re.compile(r"[/#:]|\.\w")


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read a Markdown file. Headings get the anchors that GitHub gives them."""
    title, front, text = split_front_matter(without_controls(decode(data, options)))
    parser = MarkdownIt("commonmark", {"maxNesting": options.max_nesting + 1, "inline_definitions": True})
    parser.enable(["table", "strikethrough"])
    parser.normalizeLink = str  # type: ignore[assignment, method-assign]  # Addresses stay as they are written.
    walker = _Walker(parser, text.split("\n"), options)
    try:
        walker.visit(_tree(parser, text, options), depth=0)
    except RecursionError:
        raise too_deep(options, raisable=False) from None
    first = next((block for block in walker.blocks if block.kind == "heading"), None)
    if not title and first and (first.level == 1 or first is walker.blocks[0]):
        title = visible_text(first.text)
    if title and not front and not walker.blocks:
        front = [Block("paragraph", title, location=Location(line=1))]
    return Parsed(front + walker.blocks, title)


def _tree(parser: MarkdownIt, text: str, options: ReadOptions) -> list[SyntaxTreeNode]:
    tokens = parser.parse(text)
    if any(token.nesting == 1 and token.level >= options.max_nesting for token in tokens):
        raise too_deep(options)
    return SyntaxTreeNode(tokens).children


class _Walker:
    def __init__(self, parser: MarkdownIt, lines: list[str], options: ReadOptions) -> None:
        self.blocks: list[Block] = []
        self._parser = parser
        self._lines = lines
        self._options = options
        self._anchor: str | None = None
        self._slugs: Counter[str] = Counter()

    def visit(self, nodes: Sequence[SyntaxTreeNode], depth: int) -> None:
        for node in nodes:
            match node.type:
                case "heading":
                    self._heading(node)
                case "paragraph":
                    self._add(Block("paragraph", _ALERT.sub(_alert, text_of(node)), location=self._at(node)))
                case "bullet_list" | "ordered_list":
                    self._list(node, depth)
                case "blockquote":
                    self.visit(node.children, depth)
                case "fence" | "code_block":
                    self._code(node)
                case "table":
                    self._table(node)
                case "html_block":
                    self._html(node)
                case "definition":
                    self._definition(node)

    def _at(self, node: SyntaxTreeNode, below: int = 0) -> Location:
        return Location(line=_line(node) + below, anchor=self._anchor)

    def _add(self, block: Block | None) -> None:
        if block and (block.text or block.rows):
            self.blocks.append(block)

    def _heading(self, node: SyntaxTreeNode) -> None:
        text = text_of(node)
        if explicit := _EXPLICIT_ANCHOR.search(text):
            text, self._anchor = text[: explicit.start()], explicit[1]
        else:
            slug = re.sub(r"[^\w\- ]", "", visible_text(text).lower()).replace(" ", "-")
            self._anchor = f"{slug}-{self._slugs[slug]}" if self._slugs[slug] else slug or None
            self._slugs[slug] += 1
        self._add(Block("heading", text, int(node.tag[1]), location=self._at(node)))

    def _code(self, node: SyntaxTreeNode) -> None:
        text = "\n".join(line.rstrip() for line in node.content.split("\n"))
        below = (node.type == "fence") + len(text) - len(text.lstrip("\n"))
        self._add(Block("code", text.strip("\n"), location=self._at(node, below)))

    def _list(self, node: SyntaxTreeNode, depth: int) -> None:
        if depth == 0 and (entries := _contents_entries(node)):
            self._add(Block("contents", "\n".join(entries), location=self._at(node)))
            return
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            rest = item.children
            if rest and rest[0].type == "paragraph":
                marker = f"{number}. " if node.type == "ordered_list" else "- "
                if text := text_of(rest[0]):
                    self._add(Block("item", marker + text, depth, location=self._at(item)))
                rest = rest[1:]
            elif not rest and node.type == "ordered_list":
                self._add(Block("item", f"{item.info}.", depth, location=self._at(item)))
            self.visit(rest, depth + 1)

    def _table(self, node: SyntaxTreeNode) -> None:
        rows = [Row(self._cells(row), self._at(row)) for part in node.children for row in part.children]
        self._add(table_block(rows, header_rows=1))

    def _cells(self, row: SyntaxTreeNode) -> tuple[str, ...]:
        """Return a row's cells, including those beyond the header's width, which the parser drops."""
        source = self._lines[_line(row) - 1].lstrip("> \t").removeprefix("|")
        extra = escapedSplit(source)[len(row.children) :] if row.parent and row.parent.type == "tbody" else []
        inline = [self._parser.parseInline(cell)[0].children or [] for cell in extra if cell.strip()]
        return (*map(text_of, row.children), *map(plain_text, inline))

    def _html(self, node: SyntaxTreeNode) -> None:
        from sourcebook.readers.html import blocks_of

        if _NEVER_CLOSED.match(node.content):
            # Such a block runs to the end of the file, so take its opening as text and read on.
            rest = "\n" * (_line(node) - 1) + "\\" + node.content.lstrip()
            self.visit(_tree(self._parser, rest, self._options), depth=0)
            return
        markup = escape_placeholders(node.content)
        for block in blocks_of(markup, self._options).blocks:
            if block.kind == "heading" and block.text:
                self._anchor = block.location.anchor
            self.blocks.append(relocated(block, lambda inner: self._at(node, (inner.line or 1) - 1)))

    def _definition(self, node: SyntaxTreeNode) -> None:
        """Keep a short footnote or remark that is written like a link reference definition."""
        if node.meta["label"].startswith("^") or not _ADDRESS.search(node.meta["url"]):
            start, end = node.map or (0, 0)
            text = " ".join(" ".join(self._lines[start:end]).split())
            self._add(Block("paragraph", text, location=self._at(node)))


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 1


def _alert(match: re.Match[str]) -> str:
    return f"{match[1].capitalize()}:" + (" " if match.end() < len(match.string) else "")


def _contents_entries(node: SyntaxTreeNode) -> list[str]:
    """Return the lines of a list that only links to headings or nearby files, or else nothing."""
    entries = []
    for part in node.walk():
        if part.type == "paragraph":
            tokens = [token for token in inline_tokens(part) if token.type != "text" or token.content.strip()]
            links = [token for token in tokens if token.type == "link_open"]
            whole = len(links) == 1 and tokens[0] is links[0] and tokens[-1].type == "link_close"
            if not whole or ":" in str(links[0].attrs["href"]):
                return []
            entries.append(visible_text(text_of(part)))
        elif part.type in ("heading", "fence", "code_block", "table", "html_block", "definition"):
            return []
    return entries if len(entries) >= MIN_CONTENTS_ENTRIES else []
