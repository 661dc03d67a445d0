"""Gives each caller of an agent separate servers, so that no caller reads what another has stored."""

from dataclasses import replace
from pathlib import Path

from sourcebook.agent.definition.model import CALLER, Definition, Server
from sourcebook.records import Token

_PLACEHOLDER = f"${{{CALLER}}}"


def owner_of(token: Token | None) -> str:
    """Return the name under which a caller's state is kept: a token's id, or "" for the local operator."""
    return token.id if token else ""


def definition_for(definition: Definition, owner: str) -> Definition:
    """Return a copy of the definition whose servers belong to `owner`."""
    servers = {key: _server_for(server, owner) for key, server in definition.servers.items()}
    return replace(definition, servers=servers)


def _server_for(server: Server, owner: str) -> Server:
    def fill(text: str) -> str:
        return text.replace(_PLACEHOLDER, owner)

    private = replace(
        server,
        command=tuple(map(fill, server.command)),
        env={name: fill(value) for name, value in server.env.items()},
        cwd=server.cwd and Path(fill(str(server.cwd))),
        endpoint=fill(server.endpoint),
    )
    if owner and server.role == "memory" and (private == server or server.is_sourcebook):
        # A second process or session of the server would still open the operator's file or database.
        return Server(
            server.id,
            "notes",
            "memory",
            permission=server.permission,
            permission_overrides=server.permission_overrides,
            effects={"recall": "read", "remember": "write"},
            tools=None,
            owner=owner,
        )
    return replace(private, owner=owner)
