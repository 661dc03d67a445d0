"""The command that serves the store to agents."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sourcebook.errors import NotFoundError
from sourcebook.interfaces.cli import options, output
from sourcebook.interfaces.mcp import toolsets
from sourcebook.interfaces.sockets import listen

if TYPE_CHECKING:
    from sourcebook.settings import Settings


def mcp(
    tools: Annotated[
        list[str] | None,
        typer.Option(metavar="SETS", help=f"Any of {','.join(toolsets.MODULES)}. Default: core."),
    ] = None,
    docs: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep this folder synced, and leave other projects out."),
    ] = None,
    root: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR", help="Where tools may read, in place of the working directory. May be repeated."
        ),
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Hide every tool that writes.")] = False,
    transport: Annotated[
        Literal["stdio", "http"], typer.Option(help="http is streamable HTTP, on this machine only.")
    ] = "stdio",
    port: Annotated[int, typer.Option(min=0, max=65535, help="For http; 0 takes any free port.")] = 8765,
    print_config: Annotated[
        bool, typer.Option("--print-config", help="Print a client's entry for these options.")
    ] = False,
    print_skill: Annotated[bool, typer.Option("--print-skill", help="Print SKILL.md.")] = False,
    print_launcher: Annotated[
        bool, typer.Option("--print-launcher", help="Print the path of a script for RAG_MCP_SCRIPT.")
    ] = False,
    store: options.Store = None,
    namespace: options.Namespace = "default",
) -> None:
    """Serve the documents to Claude Code, Cursor or any other MCP client."""
    from sourcebook.interfaces.mcp import install
    from sourcebook.text.limits import check_name

    if print_skill or print_launcher:
        typer.echo(install.SKILL.read_bytes().rstrip() if print_skill else install.LAUNCHER)
        return
    sets, settings = toolsets.parse(tools or toolsets.DEFAULT), _settings(store, docs, root or [])
    check_name("namespace", namespace)
    if print_config:
        flags = ["--read-only"] * read_only + ["--namespace", namespace] * (namespace != "default")
        _print_config(settings, sets, flags, port if transport == "http" else None)
        return
    from sourcebook.interfaces.mcp.process import run

    listener = None
    if transport == "http":
        listener = listen(install.LOOPBACK, port)
        typer.echo(f"Serving MCP at {install.url_of(listener.getsockname()[1])}", err=True)
    run(settings, sets, namespace, read_only, listener)


def _settings(store: Path | None, docs: Path | None, roots: list[Path]) -> "Settings":
    """Return the server's settings. A missing folder is refused now, while the user is looking."""
    from sourcebook.ingest.paths import resolve
    from sourcebook.settings import load_settings

    given = {"store": store, "docs": docs, "root": next(iter(roots), None)}
    settings = load_settings(**{name: path for name, path in given.items() if path})
    for folder in filter(None, (settings.docs, settings.root, *roots)):
        if not resolve(folder).is_dir():
            raise NotFoundError(f"{resolve(folder)} is not a folder. Check --docs, --root and KNOWLEDGE_DIR.")
    changes: dict[str, object] = {"docs": settings.docs and resolve(settings.docs)}
    return settings.model_copy(update=changes | {"allowed_roots": (*settings.allowed_roots, *roots[1:])})


def _print_config(settings: "Settings", sets: tuple[str, ...], flags: list[str], port: int | None) -> None:
    from sourcebook.interfaces.mcp import install

    if port is not None:
        output.print_json({"mcpServers": {"sourcebook": {"type": "http", "url": install.url_of(port)}}})
        output.warn("A client does not start this server. Run the same command without --print-config.")
        return
    output.print_json(install.client_config(settings, sets, flags))
    if secrets := install.secrets_left_out(settings):
        output.warn(f"Secrets are not printed. Add them to the entry's env: {', '.join(secrets)}.")
