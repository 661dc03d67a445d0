"""Prepares declared MCP servers: expands variables and replaces known commands with `sourcebook mcp`."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path, PureWindowsPath

from sourcebook.agent.definition.folder import MAX_FILE_BYTES
from sourcebook.agent.definition.model import CALLER, FETCH_TOOL, SOURCEBOOK_MCP, Server, ServerRole
from sourcebook.agent.definition.schemas import OfferedServer, ServerSpec
from sourcebook.agent.definition.source_file import SourceFile
from sourcebook.agent.definition.syntax import Keys
from sourcebook.ingest.paths import resolve
from sourcebook.settings import KNOWLEDGE_DIR, aliases_of, with_home

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_LAUNCHER = re.compile(r"sourcebook|uvx?|py|python\d*")
_IMPLIED_ROLES: dict[str, ServerRole] = {"web": "web", FETCH_TOOL: "web", "memory": "memory"}


def read_servers(source: SourceFile, specs: Sequence[ServerSpec], root: Path) -> dict[str, Server]:
    servers: dict[str, Server] = {}
    for index, spec in enumerate(specs):
        keys = ("mcp_servers", index)
        if spec.id in servers:
            source.report("server.duplicate-id", f"The server `{spec.id}` is declared twice.", keys)
        for key in ("endpoint",) if spec.transport == "stdio" else ("command", "env", "cwd"):
            if getattr(spec, key):
                source.report_no_effect((*keys, key))
        server = _expand_variables(source, keys, spec, root)
        if not server.role and (script := _search_script(server)):
            source.report("server.translated", f"Sourcebook's search stands in for {script}.", keys)
            docs = server.env.get("KNOWLEDGE_DIR") or os.environ.get("KNOWLEDGE_DIR") or KNOWLEDGE_DIR
            server = replace(server, command=("sourcebook", "mcp", "--read-only", "--docs", docs))
        servers[spec.id] = _translate_command(server, searched_folder(servers))
    return servers


def searched_folder(servers: dict[str, Server]) -> Path | None:
    """Return the folder of the first server that searches documents."""
    folders = (_docs_of(server) for server in servers.values() if server.role == "documents")
    return next(filter(None, folders), None)


def _docs_of(server: Server) -> Path | None:
    docs = _option(server.command, "--docs") or server.env.get("KNOWLEDGE_DIR")
    return resolve(server.cwd / with_home(docs)) if docs and server.cwd else None


def _expand_variables(source: SourceFile, keys: Keys, spec: ServerSpec, root: Path) -> Server:
    def value_of(variable: re.Match[str]) -> str:
        if variable[1] == CALLER:
            return variable[0]  # It is filled in for each run.
        if variable[1] not in os.environ:
            source.report("server.unset-variable", f"{variable[1]} is not set, so it is empty.", keys)
        return os.environ.get(variable[1], "")

    def expand(text: str) -> str:
        return _VARIABLE.sub(value_of, text)

    server = Server(
        id=spec.id,
        transport=spec.transport,
        role=spec.role or _IMPLIED_ROLES.get(spec.id),
        permission=spec.permission,
        permission_overrides=spec.permission_overrides,
        effects=spec.effects,
    )
    if isinstance(spec, OfferedServer):
        listed = tuple(tool.removeprefix(f"{spec.id}.") for tool in spec.tools or ())
        server = replace(server, tools=None if spec.tools is None else listed)
    if spec.transport == "http":
        return replace(server, endpoint=expand(spec.endpoint))
    env = {name: expand(value) for name, value in spec.env.items()}
    return replace(server, command=tuple(map(expand, spec.command)), env=env, cwd=root / expand(spec.cwd))


def _search_script(server: Server) -> str | None:
    """Return the server's script if it is the conventional search script, which our search replaces.

    A script is recognised by its tool and variable names, or by the server's id if the file is missing.
    """
    script = next((word for word in server.command if word.endswith(".py")), None)
    if not script or not server.cwd:
        return None
    file = server.cwd / script
    if not os.access(file, os.R_OK) or not file.is_file():
        return script if server.id == "knowledge-search" else None
    with file.open("rb") as opened:
        code = opened.read(MAX_FILE_BYTES)
    return script if b"search_knowledge" in code and b"KNOWLEDGE_DIR" in code else None


def _translate_command(server: Server, searched: Path | None) -> Server:
    """Point a known command at this installation, and infer its role.

    Only a server of the agent's own store and folder gets the role `documents`.
    """
    arguments = _sourcebook_arguments(server.command)
    if arguments is None:
        return server
    tools = set((_option(arguments, "--tools") or "core").split(","))
    is_elsewhere = (
        _option(arguments, "--store")
        or _option(arguments, "--namespace")
        or server.env.keys() & {"SOURCEBOOK_STORE", "SOURCEBOOK_DATABASE_URL", *aliases_of("store")}
        or (searched and _docs_of(server) not in (None, searched))
    )
    role: ServerRole | None = None
    if tools == {"reader"}:
        role = "files"
    elif tools & {"core", "rag"} and not is_elsewhere:
        role = "documents"
    return replace(server, command=(*SOURCEBOOK_MCP, *arguments), role=server.role or role)


def _sourcebook_arguments(command: tuple[str, ...]) -> tuple[str, ...] | None:
    """Return the arguments of the equivalent `sourcebook mcp` command, or None if there is none."""
    # A launcher such as `uv run` is accepted. A container command is not, as its paths differ.
    calls = [(PureWindowsPath(program).stem, verb) for program, verb in pairwise(command)]
    if ("sourcebook", "mcp") in calls and _LAUNCHER.fullmatch(calls[0][0]):
        return command[calls.index(("sourcebook", "mcp")) + 2 :]
    if ("swarmkit", "docs-reader") in calls:
        root = _option(command, "--workspace") or _option(command, "-w")
        return ("--tools", "reader", *(("--root", root) if root else ()))
    return ("--tools", "authoring") if ("swarmkit", "knowledge-server") in calls else None


def _option(command: tuple[str, ...], name: str) -> str:
    words = [part for word in command for part in (word.split("=", 1) if word.startswith("--") else [word])]
    return next((value for word, value in pairwise(words) if word == name), "")
