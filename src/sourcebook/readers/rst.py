"""reStructuredText, with Sphinx's directives and roles. Docutils parses it, and the HTML reader lays it out.

Docutils reports a directive or role that it does not know together with its source, which is read from there.
So no extension's text is lost, and nothing is registered in docutils' global tables.
"""

import re
from html import escape
from textwrap import dedent
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser

from sourcebook.readers.base import ReadOptions, decode
from sourcebook.readers.control_codes import without_controls
from sourcebook.readers.html import generated_blocks
from sourcebook.readers.nesting import too_deep
from sourcebook.text.blocks import Parsed

_TAGS = {
    "paragraph": "p",
    "caption": "p",
    "rubric": "p",
    "attribution": "p",
    "line": "p",
    "bullet_list": "ul",
    "list_item": "li",
    "definition_list": "dl",
    "term": "dt",
    "definition": "dd",
    "option_list": "dl",
    "option_group": "dt",
    "description": "dd",
    "field_list": 'dl class="field-list"',
    "field_name": "dt",
    "field_body": "dd",
    "table": "table",
    "thead": "thead",
    "tbody": "tbody",
    "row": "tr",
    "literal": "code",
    "math": "code",
    "superscript": "sup",
    "subscript": "sub",
    "footnote": 'div class="admonition"',
    "citation": 'div class="admonition"',
    "topic": 'div class="admonition"',
    "sidebar": 'div class="admonition"',
    "admonition": 'div class="admonition"',
}
_LIST_TYPES = {"loweralpha": "a", "upperalpha": "A", "lowerroman": "i", "upperroman": "I"}
# Docutils has no role for struck-out text. Authors define one, under one of these names.
_STRIKES = frozenset(["del", "strike", "strikeout", "strikethrough", "line-through"])
_NOT_SHOWN = (nodes.comment, nodes.substitution_definition, nodes.pending, nodes.meta, nodes.colspec)
_DIRECTIVE = re.compile(
    r"\.\. +(?:\|.+?\| +)?(?P<name>[\w:.+-]+?) ?::(?P<argument>.*)(?P<head>(?:\n +\S.*)*)"
)
# Docutils knows these names too, but would take a class's signature for a style, and misplace the code.
_SPHINX_FORMS = re.compile(r"(?m)^ *\.\. +(?=class:: *\w*[A-Z(.]|(?:code|code-block|sourcecode)::)")
_DOMAIN = "sourcebook-sphinx:"
_OPTION = re.compile(r"(?m)^ +:([\w-]+):(?: +(.*))?$")
_ROLE = re.compile(r"(?s):(?P<name>[\w:.+-]+):`(?P<words>.+?)(?:\s+<[^<>]*>)?`")
_PROSE_ROLES = frozenset(
    ["ref", "doc", "term", "abbr", "dfn", "guilabel", "menuselection", "numref", "download", "any"]
)
_CODE_DIRECTIVES = frozenset(
    [
        "code",
        "code-block",
        "sourcecode",
        "console",
        "prompt",
        "doctest",
        "testcode",
        "testoutput",
        "ipython",
        "productionlist",
        "math",
        "graphviz",
        "mermaid",
        "uml",
        "csv-table",
    ]
)
_UNSHOWN_DIRECTIVES = frozenset(
    ["index", "highlight", "currentmodule", "module", "tabularcolumns", "testsetup", "spelling"]
)
_LABELS = {
    "versionadded": "New in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "deprecated": "Deprecated since version",
    "seealso": "See also:",
    "only": "Only for",
    "include": "Included from",
    "literalinclude": "Included from",
    **dict.fromkeys(
        ["tabs", "tab", "tab-set", "tab-item", "group-tab", "glossary", "dropdown", "card", "grid", "hlist"],
        "",
    ),
}


def read(data: bytes, options: ReadOptions) -> Parsed:
    """Read a file without its comments. Files and addresses that it includes are named, and never opened."""
    text = _SPHINX_FORMS.sub(rf"\g<0>{_DOMAIN}", without_controls(decode(data, options)))
    try:
        return generated_blocks(_Writer().html_of(text, 0).replace(_DOMAIN, ""), options)
    except RecursionError:
        raise too_deep(options, raisable=False) from None


class _Writer:
    def __init__(self) -> None:
        self._settings = frontend.get_default_settings(Parser)
        self._settings.file_insertion_enabled = False
        self._settings.syntax_highlight = "none"
        self._settings.trim_footnote_reference_space = True
        self._settings.report_level = self._settings.halt_level = 5
        self._settings.line_length_limit = float("inf")
        self._addresses: dict[str, str] = {}
        self._substitutions: dict[str, Any] = {}
        self._offset = self._depth = 0

    def html_of(self, text: str, offset: int) -> str:
        """Convert a document, or a directive's content that starts after `offset` lines of it."""
        document = utils.new_document("", self._settings)
        Parser().parse(re.sub(r"[^\S\n\t]", " ", text), document)
        self._substitutions |= document.substitution_defs
        targets = [target for target in document.findall(nodes.target) if "refuri" in target]
        self._addresses |= {name: target["refuri"] for target in targets for name in target["names"]}
        anonymous = (one for one in document.findall(nodes.reference) if one.get("anonymous"))
        for reference, target in zip(
            anonymous, (one for one in targets if one.get("anonymous")), strict=False
        ):
            reference["refuri"] = target["refuri"]
        outer, self._offset = self._offset, offset
        html = self._children(document)
        self._offset = outer
        return html

    def _children(self, node: Any) -> str:
        return "".join(map(self._node, node.children))

    def _wrap(self, tag: str, node: Any, inner: str, shift: int = 0) -> str:
        placed = (
            one.line
            for one in node.findall(nodes.Element)
            if one.line and (one is node or one.tagname == "paragraph")
        )
        line = None if isinstance(node, nodes.Inline) else next(placed, None)
        place = f' data-line="{line + self._offset + shift}"' if line else ""
        return f"<{tag}{place}>{inner}</{tag.partition(' ')[0]}>"

    def _node(self, node: Any) -> str:
        if isinstance(node, nodes.Text):
            return escape(node.astext())
        if isinstance(node, _NOT_SHOWN):
            return ""
        if isinstance(node, nodes.Admonition) and node.tagname != "admonition":
            return _note(node.tagname.capitalize(), (node.line or 0) + self._offset, self._children(node))
        if isinstance(node, nodes.literal_block | nodes.doctest_block | nodes.math_block):
            return self._wrap("pre", node, self._children(node))
        if isinstance(node, nodes.Inline) and node.tagname not in _TAGS:
            return self._inline(node)
        return self._block(node)

    def _block(self, node: Any) -> str:
        match node.tagname:
            case "section":
                self._depth += 1
                inner = self._children(node)
                self._depth -= 1
                return f'<section id="{escape("".join(node["ids"][:1]))}">{inner}</section>'
            case "title" if node.parent.tagname == "section":
                return self._wrap(f"h{min(self._depth, 6)}", node, self._children(node), shift=-1)
            case "title":
                tag = "caption" if node.parent.tagname == "table" else 'p class="title"'
            case "entry":
                tag = f'td rowspan="{node.get("morerows", 0) + 1}" colspan="{node.get("morecols", 0) + 1}"'
            case "enumerated_list":
                style = _LIST_TYPES.get(node["enumtype"], "1")
                tag = f'ol start="{node.get("start", 1)}" type="{style}"'
            case "system_message":
                return "".join(self._unparsed(source, node) for source in node.findall(nodes.literal_block))
            case "option":
                return escape(node.astext()) + ", " * (node is not node.parent[-1])
            case "classifier":
                return f"<dt>{self._children(node)}</dt>"
            case "label":
                tag = 'p class="title"'
            case _:
                tag = _TAGS.get(node.tagname, "")
        return self._wrap(tag, node, self._children(node)) if tag else self._children(node)

    def _inline(self, node: Any) -> str:
        match node.tagname:
            case "reference":
                address = node.get("refuri") or self._addresses.get(node.get("refname"), "")
                return f'<a href="{escape(address)}">{self._children(node)}</a>'
            case "substitution_reference":
                # It is taken out meanwhile, since a definition may refer to itself.
                if (found := self._substitutions.pop(node["refname"], None)) is None:
                    return escape(f"|{node.astext()}|")
                html, self._substitutions[node["refname"]] = self._children(found), found
                return html
            case "image":
                return f'<img src="{escape(node["uri"])}" alt="{escape(node.get("alt", ""))}">'
            case "raw":
                return str(node.astext()) if "html" in node["format"] else ""
            case "footnote_reference":
                return f"<sup>{self._children(node)}</sup>"
            case "inline" if not _STRIKES.isdisjoint(node["classes"]):
                return f"<s>{self._children(node)}</s>"
            case "problematic" if role := _ROLE.fullmatch(node.astext()):
                words = role["words"].lstrip("!")
                words = escape(words.rpartition(".")[2].lstrip("~") if words.startswith("~") else words)
                if role["name"] in _STRIKES:
                    return f"<s>{words}</s>"
                return words if role["name"] in _PROSE_ROLES else f"<code>{words}</code>"
        return self._children(node)

    def _unparsed(self, source: Any, message: Any) -> str:
        """Convert what docutils refused: a directive of an extension, or a broken table or heading."""
        text, line = source.astext(), message.get("line", 1) + self._offset
        if not (found := _DIRECTIVE.match(text)):
            is_repeated = message["level"] < 3 and "too short" in message.astext()
            return "" if is_repeated else f'<pre data-line="{line}">{escape(text)}</pre>'
        name, argument = found["name"].lower().rpartition(":")[2], found["argument"].strip()
        settings = dict(_OPTION.findall(found["head"]))
        body = dedent(_OPTION.sub("", found["head"]) + text[found.end() :])
        if name in _UNSHOWN_DIRECTIVES:
            return self.html_of(body, line - 1) if name == "module" else ""
        if name in _CODE_DIRECTIVES or name in ("toctree", "raw"):
            source = settings.get("file") or settings.get("url")
            caption = f"{argument}: included from {source}" if source else settings.get("caption", "")
            return f'<p data-line="{line}">{escape(caption)}</p><pre>{escape(body)}</pre>'
        inner = self.html_of(body, line - 1)
        if name in _LABELS or name.startswith("auto") or not (argument and inner):
            label = f"{_LABELS.get(name, f'{name.capitalize()}:')} {argument}".strip()
            return _note(label, line, inner) if inner else f'<p data-line="{line}">{escape(label)}</p>'
        # An object's description, such as a function's: its signature heads the text about it.
        facts = "".join(
            f"<p>{key}: {escape(settings[key] or 'yes')}</p>"
            for key in ("type", "default", "value", "deprecated")
            if key in settings
        )
        return f'<dl data-line="{line}"><dt>{escape(argument)}</dt><dd>{facts}{inner}</dd></dl>'


def _note(label: str, line: int, inner: str) -> str:
    return f'<div class="admonition" data-line="{line}"><p class="title">{escape(label)}</p>{inner}</div>'
