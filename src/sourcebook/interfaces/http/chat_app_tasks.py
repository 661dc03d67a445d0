"""Recognises what chat apps ask a model for their own use, such as a conversation's title.

Searching the documents for those prompts would take seconds, and make a miss the conversation's title.
"""

import json
from textwrap import shorten

import regex

TITLE_CHARS = 50

_OPEN_WEBUI = regex.compile(
    r"(?s)### Task:\n(?P<task>[^\n]*)\n.*<chat_history>(?P<conversation>.*)</chat_history>"
)
_LIBRECHAT = regex.compile(
    r"(?is)(?=.{0,200}\bconversation\b).{0,200}?\bconcise(?:, 5-word-or-less)? title\b(?P<conversation>.*)"
)
_FIRST_QUESTION = regex.compile(r"(?im)^\W*user:\W*(.+)")


def reply_to_task(message: str) -> str | None:
    """Return the reply that the app expects, or None if the message is a person's."""
    if task := _OPEN_WEBUI.match(message):
        # For tags, suggestions and search queries, an empty object means that there are none.
        return json.dumps({"title": _title(task["conversation"])} if "title" in task["task"] else {})
    task = _LIBRECHAT.match(message)
    return _title(task["conversation"]) if task and _FIRST_QUESTION.search(task["conversation"]) else None


def _title(conversation: str) -> str:
    question = _FIRST_QUESTION.search(conversation)
    return shorten(question[1] if question else "", TITLE_CHARS, placeholder="…") or "Sourcebook"
