"""The words in MDX components, Hugo shortcodes and Liquid tags."""

import regex

from sourcebook.text.inline import link

_STRING = r""""[^"]{0,2000}+"|'[^']{0,2000}+'"""
_EXPRESSION = r"\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\}"
_PROPERTY = rf"(?P<key>[\w:-]++)(?:=(?P<value>{_STRING}|{_EXPRESSION}|[^\s<>{{}}%]++))?"
TAG = regex.compile(
    rf"""(?sx)
      <(?P<closing>/)?(?P<component>\p{{Lu}}[\w.]*+)(?:\s++(?:{_PROPERTY}|\{{\.\.\.\w+\}}))*+\s*+/?>
    | (?P<comment>\{{/\*.{{0,20000}}?\*/\}}
      | \{{%-?\s*comment\s*-?%\}}.{{0,20000}}?\{{%-?\s*endcomment\s*-?%\}})
    | (?:\{{\{{[<%]|\{{%-?)\s*+(?:(?P<closing>/\s*|end))?(?P<name>[\w/-]++)
      (?:\s++(?:{_PROPERTY}|(?P<argument>{_STRING})))*+\s*+/?(?:[>%]\}}\}}|-?%\}})
    """
)
_PROPERTIES = regex.compile(rf"(?s)(?<=\s)(?:{_PROPERTY}|(?P<value>{_STRING}))")

_NOTES = frozenset(["note", "tip", "info", "warning", "caution", "danger", "important"])
_FRAMES = frozenset(
    [
        "admonition",
        "alert",
        "aside",
        "blocks",
        "callout",
        "card",
        "columns",
        "details",
        "expand",
        "hint",
        "notice",
        "pageinfo",
        "panel",
        "raw",
        "step",
        "steps",
        "tab",
        "tabitem",
        "tabpane",
        "tabs",
        "toc",
    ]
)
_TITLES = ("title", "label", "name", "header", "heading", "summary", "text", "caption", "alt")
_ADDRESSES = ("href", "to", "url", "link")
_PRESENTATION = regex.compile(
    r"(?i)class(?:name)?|style|id|key|\w*[_-]id|groupid|icon\w*|colou?r|cols|width|height|size|src|img|image"
    r"|target|rel|align|variant|defaultvalue|values|querystring|lang|language|(?-i:on\p{Lu}\w+)|data-.*"
)


def tag_text(tag: regex.Match[str], *, mdx: bool, source: str | None = None) -> str | None:
    """Return the words that a match of `TAG` shows, or None if it is to stay as it is written.

    What stays is a placeholder such as `<Hostname>`, and a template's conditions and variables.
    """
    if tag["comment"]:
        return ""
    name = tag["component"] or tag["name"]
    kind = name.lower()
    if tag["component"]:
        is_paired = tag["closing"] or f"</{name}>" in (source or tag.string)
        is_html = name.isupper() and not mdx
        if is_html or not (mdx or is_paired or "=" in tag[0] or tag[0].endswith("/>")):
            return None
    elif kind not in _NOTES | _FRAMES and not (tag[0].startswith("{{") and (tag["closing"] or "=" in tag[0])):
        return None
    return "" if tag["closing"] else _words(kind, _properties(tag[0][tag[0].index(name) :]))


def _properties(tag: str) -> dict[str, str]:
    """Return the values by their names. One without a name is the title."""
    found = {}
    for match in _PROPERTIES.finditer(tag):
        key, value = match["key"] or "title", match["value"]
        if value and value.strip("\"'") in _NOTES and key in ("title", "type", "style", "color"):
            found["type"] = value.strip("\"'")
        elif value is None:
            found[key] = "" if key != "default" else None
        elif not _PRESENTATION.fullmatch(key) and not regex.fullmatch(
            r"\{\s*\p{L}[\w.]*(?<!true|false)\s*\}", value
        ):
            found[key] = " ".join(value.removeprefix("{").removesuffix("}").strip().strip("\"'`").split())
    return {key: value for key, value in found.items() if value is not None}


def _words(kind: str, properties: dict[str, str]) -> str:
    titles = [properties.pop(key) for key in _TITLES if properties.get(key)]
    address = next((properties.pop(key) for key in _ADDRESSES if key in properties), "")
    if kind in _FRAMES:
        stated = properties.pop("type", "") or next((key for key in properties if key in _NOTES), "")
        properties.pop(stated, None)
        kind, value = stated, properties.pop("value", "")
        titles = titles or [value]
    title = ", ".join(filter(None, titles))
    head = [kind.capitalize() * (kind in _NOTES), link(title, address) if title else address]
    rest = "; ".join(f"{key}: {value}" if value else key for key, value in properties.items())
    lead = ": ".join(filter(None, head))
    return f"{lead} ({rest})" if lead and rest else lead or rest
