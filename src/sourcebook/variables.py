"""The variables of the tools that Sourcebook replaces, as aliases of its settings.

Those that name a model server are read by `agent.providers` alone, so that they never make `ask` call one.
"""

import logging
import math
import os
from collections.abc import Callable
from typing import Any

KNOWLEDGE_DIR = "knowledge/docs"
"""Where a YAML workspace keeps its documents, unless the variable of that name says otherwise."""
VAULT_CONFIG_FILE = "swarmvault.config.json"

log = logging.getLogger(__name__)


def _switch(text: str) -> bool:
    return text.lower() in ("1", "true", "yes", "on")


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


ALIASES: dict[str, tuple[str, Callable[[str], Any]]] = {
    "RAG_DATA_DIR": ("store", str),
    "RAG_EMBEDDING_MODEL": ("embedding_model", str),
    "RAG_RERANKER_MODEL": ("rerank_model", str),
    "RAG_RERANK_ENABLED": ("rerank_enabled", _switch),
    "RAG_RELEVANCE_FLOOR": ("relevance_floor", _number),
    "RAG_MAX_DOC_MB": ("max_doc_mb", _number),
    "RAG_MAX_DOC_PAGES": ("max_doc_pages", int),
    "RAG_CRAWL_MAX_PAGES": ("crawl_max_pages", int),
    "RAG_SNAPSHOT_WARN_DAYS": ("snapshot_warn_days", int),
    "RAG_MAX_ROUNDS": ("max_rounds", int),
    "RAG_SCOPE_KEY": ("scope_key", str),
    "KNOWLEDGE_DIR": ("docs", str),
    "SWARMKIT_WORKSPACE": ("root", str),
    "SWARMKIT_DOCS_READER_ALLOW_OUTSIDE": ("reader_allow_outside", _switch),
    "SWARMKIT_MODEL": ("agent_model", str),
    "SWARMKIT_VERBOSE": ("verbose", _switch),
    "SWARMKIT_MAX_TOOL_TURNS": ("max_tool_turns", int),
    "SWARMKIT_MAX_TOOLS": ("max_tools_per_turn", int),
    "SWARMVAULT_OUT": ("vault_out", str),
    "SWARMVAULT_ALLOW_PRIVATE_URLS": ("allow_private_urls", _switch),
    "CHROMADB_PATH": ("chroma_path", str),
}


def aliased() -> dict[str, Any]:
    """The settings that the aliases give. As in those tools, a number that does not parse is left unset."""
    values = {}
    for variable, (setting, parse) in ALIASES.items():
        if text := os.environ.get(variable, "").strip():
            try:
                values[setting] = parse(text)
            except ValueError:
                log.warning("%s=%s is not a number of the right kind, so it is ignored.", variable, text)
    if host := os.environ.get("CHROMA_HOST", "").strip():
        values["chroma_url"] = f"http://{host}:{os.environ.get('CHROMA_PORT', '').strip() or 8000}"
    return values


def names_of(setting: str) -> list[str]:
    return [variable for variable, (name, _) in ALIASES.items() if name == setting]
