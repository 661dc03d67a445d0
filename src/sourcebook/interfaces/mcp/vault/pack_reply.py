"""The reply to `build_context_pack`, all of which counts against the pack's budget."""

from typing import Any

from sourcebook.interfaces.mcp.tools import compact_json
from sourcebook.vault.markdown.markup import estimate_tokens
from sourcebook.vault.storage.packs import MIN_BUDGET, BuiltPack, Pack

_RESERVED_SHARE, _MOST_RESERVED = 5, 300
"""A fifth of the budget, up to this many tokens, is kept from the text for the paths and the small fields."""
_FIRST = ("estimatedTokens", "budgetTokens", "gaps")


def needed_tokens(pack: Pack, text: str) -> int:
    """Return the tokens that the reply needs if the pack is rendered as `text`."""
    spare = pack.budget_tokens - MIN_BUDGET  # The smallest budget has room for the best passage and no more.
    return _tokens(_least(pack, text)) + min(pack.budget_tokens // _RESERVED_SHARE, _MOST_RESERVED, spare)


def within_budget(built: BuiltPack) -> dict[str, Any]:
    """Return the whole record if it fits. Otherwise return its id, its text and each field that does."""
    whole, budget = built.to_dict(), built.pack.budget_tokens
    if _tokens(whole) <= budget:
        return whole
    reply, fields = _least(built.pack, built.rendered), whole["pack"]
    by_size = sorted(fields, key=lambda name: len(compact_json(fields[name])))
    wanted = [(reply, whole, name) for name in ("markdownPath", "artifactPath")]
    wanted += [(reply["pack"], fields, name) for name in dict.fromkeys((*_FIRST, *by_size)) if name != "id"]
    for part, source, name in wanted:
        part[name] = source[name]
        if _tokens(reply) > budget:
            del part[name]
    return reply


def _least(pack: Pack, text: str) -> dict[str, Any]:
    return {"pack": {"id": pack.id}, "abridged": True, "rendered": text}


def _tokens(reply: dict[str, Any]) -> int:
    """Count the text as the prose or code that it is, and its escapes with the JSON around it."""
    text = reply["rendered"]
    escapes = "\\" * (len(compact_json(text)) - len(text))
    return estimate_tokens(text) + estimate_tokens(compact_json(reply | {"rendered": escapes}))
