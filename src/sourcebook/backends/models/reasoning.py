"""Separates a chat model's reply from the reasoning that it writes between tags."""

import re

_TAG = r"<(/?)(?:think|thinking|reasoning|thought|scratchpad)\b[^<>]*>"
_TAG_OR_CODE = re.compile(rf"{_TAG}|```.*?(?:```|\Z)|`[^`\n]*(?:`|\Z)", re.IGNORECASE | re.DOTALL)
_ANY_TAG = re.compile(_TAG, re.IGNORECASE)
_IN_A_SENTENCE = re.compile(r"(?<=[\w,:;][ \t])|(?<=[\"'“‘(])")
_UNDECIDED = re.compile(r"(?:<[/A-Za-z][^<>\n]{0,80}>?|<)\Z")


def without_reasoning(reply: str) -> str:
    """Drop reasoning blocks, nested or unclosed. Some servers send only the closing tag.

    A tag in code, in quotes or among the words of a sentence is being talked about, and stays.
    """
    reply = reply.encode(errors="replace").decode()  # JSON can carry half a character.
    kept, depth, mentioned, position = "", 0, 0, 0
    while tag := (_ANY_TAG if depth else _TAG_OR_CODE).search(reply, position):
        is_inline = bool(_IN_A_SENTENCE.match(reply, tag.start()))
        if depth:
            depth += -1 if tag[1] else 1
        elif tag[1] is None or (is_inline and not tag[1]):
            kept += reply[position : tag.end()]
            mentioned += tag[1] == ""
        elif not tag[1]:
            kept, depth = kept + reply[position : tag.start()], 1
        elif (mentioned or is_inline) and not reply.startswith("\n", tag.end()):
            kept, mentioned = kept + reply[position : tag.end()], max(mentioned - 1, 0)
        else:
            kept = ""
        position = tag.end()
    return (kept + ("" if depth else reply[position:])).strip()


def settled_text(beginning: str) -> str:
    """Return the reply so far without reasoning, and without an ending that may turn out to be a tag."""
    return without_reasoning(_UNDECIDED.sub("", beginning))


def has_reasoning(reply: str) -> bool:
    return without_reasoning(reply) != reply.strip()
