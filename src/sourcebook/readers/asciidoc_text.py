"""Converts inline AsciiDoc to HTML."""

import re
from collections.abc import Mapping
from html import escape

MAX_VALUE_CHARS = 2000

BUILT_IN = {
    **{"nbsp": " ", "sp": " ", "empty": "", "zwsp": "", "plus": "+", "amp": "&", "lt": "<", "gt": ">"},
    **{"startsb": "[", "endsb": "]", "vbar": "|", "caret": "^", "tilde": "~", "asterisk": "*", "deg": "°"},
}
"""The attributes that every document has."""

_REFERENCE = re.compile(r"(?<!\\)\{([\w-]+)\}")
_INLINE = re.compile(
    r"""(?x)
      \\(?P<escaped>[*_`\#^~+{\[<|])
    | (?P<ticks>``|(?<![\w`])`)(?P<code>[^`]{1,500}?)(?P=ticks)
    | (?P<pluses>\+{2,3}|(?<![\w+])\+)(?P<literal>[^\s+](?:[^+]{0,500}?\S)??)(?P=pluses)(?![\w+])
    | (?P<macro>link|xref|image|kbd|btn|menu|pass|stem|footnote|indexterm|anchor|https?|ftp|mailto)
      :(?P<target>[^\s\[\]]{0,2000}+)\[(?P<label>[^\[\]]{0,2000}+)\]
    | (?P<address>\b(?:https?|ftp)://[^\s\[\]<>]++)
    | <<(?P<anchor>[^\s,<>][^,<>]{0,200}+)(?:,\s*(?P<words>[^<>]{1,500}+))?>>
    | \[\[[\w:.-]++(?:,[^\[\]]*+)?\]\] | \(\(\([^()]*+\)\)\)
    | (?:\[(?P<role>[\w.\#\ -]{1,60})\])?
      (?:(?P<mark>\*\*|__|\#\#)(?P<styled>.{1,1000}?)(?P=mark)
       | (?<![\w*])(?P<sign>[*_\#])(?P<stressed>\S(?:.{0,1000}?\S)??)(?P=sign)(?![\w*]))
    | \^(?P<raised>[^\s^]{1,100}+)\^ | ~(?P<lowered>[^\s~/]{1,100}+)~
    """
)


def substituted(text: str, attributes: Mapping[str, str]) -> str:
    """Return the text with the values of the attributes that it refers to. Unknown ones stay."""
    return _REFERENCE.sub(lambda found: attributes.get(found[1].lower(), found[0])[:MAX_VALUE_CHARS], text)


def inline_html(text: str) -> str:
    text = re.sub(r" \+$", "", text, flags=re.MULTILINE).replace("\n", " ")
    parts, done = [], 0
    for found in _INLINE.finditer(text):
        parts += [escape(text[done : found.start()]), _converted(found)]
        done = found.end()
    return "".join(parts) + escape(text[done:])


def _converted(found: re.Match[str]) -> str:
    if found["code"]:
        return "<code>" + escape(re.sub(r"^\+(.+)\+$", r"\1", found["code"])) + "</code>"
    if found["macro"]:
        return _macro(found["macro"], found["target"], found["label"])
    if inner := found["styled"] or found["stressed"]:
        is_struck = "line-through" in (found["role"] or "")
        return f"<s>{inline_html(inner)}</s>" if is_struck else inline_html(inner)
    if found["raised"] or found["lowered"]:
        tag = "sup" if found["raised"] else "sub"
        return f"<{tag}>{escape(found[0][1:-1])}</{tag}>"
    as_written = found["escaped"] or found["literal"] or found["address"] or found["anchor"] or ""
    return inline_html(found["words"]) if found["words"] else escape(as_written)


def _macro(name: str, target: str, label: str) -> str:
    match name:
        case "indexterm" | "anchor":
            return ""
        case "footnote":
            return f" ({inline_html(label)})" if label else ""
        case "kbd" | "stem":
            return f"<code>{escape(label)}</code>"
        case "btn" | "pass":
            return escape(label)
        case "menu":
            return escape(f"{target} > {label}".removesuffix(" > "))
        case "image":
            alt = label.partition(",")[0].removeprefix("alt=").strip('"')
            return f'<img src="{escape(target.lstrip(":"))}" alt="{escape("" if "=" in alt else alt)}">'
    address = target if name in ("link", "xref") else f"{name}:{target}"
    words = re.sub(r",\s*\w+=.*|\^$", "", label).strip('"')
    return f'<a href="{escape(address)}">{inline_html(words) or escape(address)}</a>'
