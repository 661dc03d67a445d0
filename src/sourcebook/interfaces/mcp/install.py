"""What a client needs to start this server: its entry, the launcher script and the skill."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import SecretStr

from sourcebook.ingest.paths import resolve
from sourcebook.settings import PREFIX, Settings, default_store

SHIPPED = Path(__file__).resolve().parent / "shipped"
SKILL = SHIPPED / "SKILL.md"
LAUNCHER = SHIPPED / "rag_mcp_server.py"

LOOPBACK = "127.0.0.1"
HTTP_PATH = "/mcp"

_IN_ARGUMENTS = ("store", "root", "docs")


def client_config(settings: Settings, tool_sets: Sequence[str], flags: Sequence[str]) -> dict[str, Any]:
    """Return a client's entry. It holds no secret, and needs no working directory, PATH or settings file."""
    paths = {"store": default_store(settings), "root": settings.root or Path.cwd(), "docs": settings.docs}
    # -P, so that a folder called `mcp` in the client's working directory shadows nothing.
    arguments = ["-P", "-m", "sourcebook", "mcp", "--tools", ",".join(tool_sets), *flags]
    arguments += (text for name, path in paths.items() if path for text in (f"--{name}", str(resolve(path))))
    entry: dict[str, Any] = {"command": sys.executable, "args": arguments}
    given = sorted(settings.model_fields_set.difference(_IN_ARGUMENTS))
    variables = {PREFIX + name.upper(): _written(name, getattr(settings, name)) for name in given}
    variables |= {name: os.environ.get(name) for name in ("HF_HOME", "HF_HUB_CACHE")}
    if env := {name: value for name, value in variables.items() if value}:
        entry["env"] = env
    return {"mcpServers": {"sourcebook": entry}}


def url_of(port: int) -> str:
    return f"http://{LOOPBACK}:{port}{HTTP_PATH}"


def secrets_left_out(settings: Settings) -> list[str]:
    return [PREFIX + name.upper() for name, value in settings if _is_secret(name, value)]


def _is_secret(name: str, value: object) -> bool:
    has_credentials = name.endswith("_url") and re.search(r"://[^/]*@", str(value))
    return isinstance(value, SecretStr) or bool(has_credentials)


def _written(name: str, value: object) -> str | None:
    if value is None or _is_secret(name, value):
        return None
    if isinstance(value, tuple):
        separator = os.pathsep if name == "allowed_roots" else ","
        return separator.join(_written(name, item) or "" for item in value)
    is_path = isinstance(value, Path) or (name.endswith("_model") and Path(str(value)).is_dir())
    return str(resolve(str(value)) if is_path else value)
