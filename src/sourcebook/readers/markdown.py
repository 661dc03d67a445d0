"""Markdown: CommonMark with tables, strikethrough, front matter, embedded HTML and dialects."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_core import StateCore, inline
from markdown_it.tree import SyntaxTreeNode

from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.control_codes import without_controls
from sourcebook.readers.front_matter import split_front_matter
from sourcebook.readers.grid import table_block
from sourcebook.readers.html_pictures import Picture, with_pictures
from sourcebook.readers.markdown_dialects import add_dialects, is_mdx, label_of, prepared
from sourcebook.readers.markdown_text import escape_placeholders, inline_tokens, plain_text
from sourcebook.readers.nesting import too_deep
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, Unread, relocated
from sourcebook.text.inline import visible_text
from sourcebook.text.tables import Row

MIN_CONTENTS_ENTRIES = 3
MAX_INLINE_NESTING = 10

_EXPLICIT_ANCHOR = re.compile(r"\s*\{:? *#([\w:.-]+)(?: [^{}]*)?\}$")
_ALERT = re.compile(r"^\[!(\w+)\][-+]? *")
_NEVER_CLOSED = re.compile(
    r"\s*<(?:(script|style|pre|textarea)\b(?!.*</\1)|!--(?!.*-->)|\?(?!.*\?>))", re.IGNORECASE | re.DOTALL
)
_DIRECTIVE = re.compile(r"\{(?P<name>[a-z][\w:-]+)\}(?P<argument>.*)")
_SETTINGS = re.compile(r"(?::[\w-]+:.*\n)+|---\n(?s:.*?)\n---\n")
# R Markdown and Quarto name a language in the same way.
_CODE_DIRECTIVES = re.compile(
    r"code.*|sourcecode|math|mermaid|graphviz|raw|toctree|csv-table|python|julia|bash|sh|sql|ojs|dot"
)
_PROMPTS = ("$ ", ">>> ")
"""A directive that opens with one of these holds a session, whose lines must stay apart."""
_ADDRESS = re.compile(r"[/#:]|\.\w")


def read_mdx(data: bytes, options: ReadOptions) -> Parsed:
    return read(data, options, mdx=True)


def read(data: bytes, options: ReadOptions, *, mdx: bool = False) -> Parsed:
    """Read a Markdown file. Headings get the anchors that GitHub gives them."""
    title, front, text = split_front_matter(without_controls(decode(data, options)))
    text = prepared(text)
    parser = MarkdownIt("commonmark", {"maxNesting": options.max_nesting + 1, "inline_definitions": True})
    parser.enable(["table", "strikethrough"])
    parser.normalizeLink = str  # type: ignore[assignment, method-assign]  # Addresses stay as they are written.
    parser.core.ruler.at("inline", _parse_inline)
    add_dialects(parser, mdx=mdx or is_mdx(text))
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # `link` drops what is unsafe.
    walker = _Walker(parser, text.split("\n"), options)
    try:
        walker.read(text, 0)
    except RecursionError:
        raise too_deep(options, raisable=False) from None
    walker.end_label()
    first = next((block for block in walker.blocks if block.kind == "heading"), None)
    if not title and first and (first.level == 1 or first is walker.blocks[0]):
        title = visible_text(first.text)
    if title and not front and not walker.blocks:
        front = [Block("paragraph", title, location=Location(line=1))]
    parsed = with_pictures(Parsed(walker.blocks, title, unread=walker.unread), walker.pictures, options)
    return replace(parsed, blocks=front + parsed.blocks)


def _parse_inline(state: StateCore) -> None:
    """The parser looks as far ahead from each `[` as links may nest, and keeps deeper brackets as text."""
    options = state.md.options
    of_blocks, options["maxNesting"] = options["maxNesting"], MAX_INLINE_NESTING
    inline(state)
    options["maxNesting"] = of_blocks


class _Walker:
    def __init__(self, parser: MarkdownIt, lines: list[str], options: ReadOptions) -> None:
        self.blocks: list[Block] = []
        self.pictures: list[Picture] = []
        self.unread: list[Unread] = []
        self._label: Block | None = None
        """The name of a note or tab, which waits to open its first paragraph."""
        self._references: dict[str, object] = {}
        self._parser = parser
        self._lines = lines
        self._options = options
        self._anchor: str | None = None
        self._slugs: Counter[str] = Counter()

    def read(self, text: str, skipped: int) -> None:
        """Read a text that starts after so many lines of the file."""
        self.visit(self._tree(text, skipped), depth=0)

    def _tree(self, text: str, skipped: int) -> list[SyntaxTreeNode]:
        tokens = self._parser.parse(text, self._references)
        for token in tokens:
            if token.nesting == 1 and token.level >= self._options.max_nesting:
                raise too_deep(self._options)
            token.map = token.map and [line + skipped for line in token.map]
        return SyntaxTreeNode(tokens).children

    def visit(self, nodes: Sequence[SyntaxTreeNode], depth: int) -> None:
        for node in nodes:
            match node.type:
                case "heading":
                    self._heading(node)
                case "paragraph":
                    self._paragraph(node)
                case "label":
                    self._set_label(node.content, self._at(node))
                case "fence" if directive := _DIRECTIVE.fullmatch(node.info.strip()):
                    self._directive(node, directive["name"], directive["argument"])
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
        if not block or not (block.text or block.rows):
            return
        if self._label and block.kind == "paragraph":
            block, self._label = replace(block, text=f"{self._label.text} {block.text}"), None
        self.end_label()
        self.blocks.append(block)

    def _text(self, node: SyntaxTreeNode) -> str:
        return plain_text(inline_tokens(node), self._options)

    def _set_label(self, source: str, location: Location) -> None:
        self.end_label()
        if text := self._inline(source):
            self._label = Block("paragraph", text if text[-1] in ":.!?" else f"{text}:", location=location)

    def end_label(self) -> None:
        """Write a label that no paragraph has taken."""
        if self._label:
            self.blocks.append(self._label)
        self._label = None

    def _inline(self, source: str) -> str:
        return plain_text(self._parser.parseInline(source, self._references)[0].children or [], self._options)

    def _paragraph(self, node: SyntaxTreeNode) -> None:
        tokens = inline_tokens(node)
        if len(tokens) == 1 and tokens[0].type == "image":
            self.pictures.append(Picture(str(tokens[0].attrs["src"]), len(self.blocks), self._at(node)))
        self._add(Block("paragraph", _ALERT.sub(_alert, self._text(node)), location=self._at(node)))

    def _directive(self, node: SyntaxTreeNode, name: str, argument: str) -> None:
        """Read a MyST directive, such as a fence that opens with `{note}`."""
        settings = _SETTINGS.match(node.content)
        start = settings.end() if settings else 0
        body, skipped = node.content[start:], _line(node) + node.content.count("\n", 0, start)
        if name == "eval-rst":
            from sourcebook.readers import rst

            self._embed(rst.read(node.content.encode(), self._options), node, 1)
        elif name == "list-table" and (rows := self._listed_rows(body, skipped)):
            self._add(table_block(rows, int("header-rows" in node.content[:start]), argument.strip()))
        elif _CODE_DIRECTIVES.fullmatch(name) or body.lstrip().startswith(_PROMPTS):
            self._code(node)
        else:
            self._set_label(label_of(name, argument), self._at(node))
            self.read(body, skipped)
            self.end_label()

    def _listed_rows(self, text: str, skipped: int) -> list[Row]:
        """Return the rows of a table that is written as a list of lists, or nothing if it is not one."""
        rows = []
        for item in (item for node in self._tree(text, skipped) for item in node.children):
            if [child.type for child in item.children] != ["bullet_list"]:
                return []
            cells = (
                [part for part in cell.walk() if part.type == "paragraph"]
                for cell in item.children[0].children
            )
            rows.append(Row(tuple(" ".join(map(self._text, cell)) for cell in cells), self._at(item)))
        return rows

    def _heading(self, node: SyntaxTreeNode) -> None:
        text = self._text(node)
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
        if depth == 0 and (entries := _contents_entries(node, self._options)):
            self._add(Block("contents", "\n".join(entries), location=self._at(node)))
            return
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            rest = item.children
            if rest and rest[0].type == "paragraph":
                marker = f"{number}. " if node.type == "ordered_list" else "- "
                if text := self._text(rest[0]):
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
        return (*map(self._text, row.children), *(self._inline(cell) for cell in extra if cell.strip()))

    def _html(self, node: SyntaxTreeNode) -> None:
        from sourcebook.readers.html import blocks_of

        if _NEVER_CLOSED.match(node.content):
            # Such a block runs to the end of the file, so take its opening as text and read on.
            self.read("\\" + node.content.lstrip(), _line(node) - 1)
        else:
            self._embed(blocks_of(escape_placeholders(node.content), self._options), node, 0)

    def _embed(self, parsed: Parsed, node: SyntaxTreeNode, below: int) -> None:
        """Add what another reader made of a block, which starts `below` the node's first line."""
        self.end_label()
        # A picture's section goes on outside the block, so only the pictures that were tried are reported.
        self.unread += parsed.unread if "data:image" in node.content else []
        for block in parsed.blocks:
            if block.kind == "heading" and block.text:
                self._anchor = block.location.anchor
            self.blocks.append(relocated(block, lambda inner: self._at(node, below + (inner.line or 1) - 1)))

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


def _contents_entries(node: SyntaxTreeNode, options: ReadOptions) -> list[str]:
    """Return the lines of a list that only links to headings or nearby files, or else nothing."""
    entries = []
    for part in node.walk():
        if part.type == "paragraph":
            tokens = [token for token in inline_tokens(part) if token.type != "text" or token.content.strip()]
            links = [token for token in tokens if token.type == "link_open"]
            whole = len(links) == 1 and tokens[0] is links[0] and tokens[-1].type == "link_close"
            if not whole or ":" in str(links[0].attrs["href"]):
                return []
            entries.append(visible_text(plain_text(inline_tokens(part), options)))
        elif part.type in ("heading", "fence", "code_block", "table", "html_block", "definition"):
            return []
    return entries if len(entries) >= MIN_CONTENTS_ENTRIES else []
