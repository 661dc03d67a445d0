"""The ten `rag_*` tools, for agents that were written against NetClaw's rag-mcp server."""

from sourcebook.interfaces.mcp.rag import ingest, management, search
from sourcebook.interfaces.mcp.rag.envelope import TOOLS

__all__ = ["TOOLS", "ingest", "management", "search"]
