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
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_PASSED_ON = (
    *("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT", "HF_TOKEN", "XDG_CACHE_HOME"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", *_PROXIES, *map(str.lower, _PROXIES)),
)
"""What downloads depend on. A client gives its servers only a few variables, such as HOME and PATH."""


def client_config(settings: Settings, tool_sets: Sequence[str], flags: Sequence[str]) -> dict[str, Any]:
    """Return a client's entry. It holds no secret, and needs no working directory, PATH or settings file."""
    paths = {"store": default_store(settings), "root": settings.root or Path.cwd(), "docs": settings.docs}
    # -P, so that a folder called `mcp` in the client's working directory shadows nothing.
    arguments = ["-P", "-m", "sourcebook", "mcp", "--tools", ",".join(tool_sets), *flags]
    arguments += (text for name, path in paths.items() if path for text in (f"--{name}", str(resolve(path))))
    entry: dict[str, Any] = {"command": sys.executable, "args": arguments}
    given = sorted(settings.model_fields_set.difference(_IN_ARGUMENTS))
    variables = {PREFIX + name.upper(): _written(name, getattr(settings, name)) for name in given}
    variables |= {name: value for name, value in _inherited().items() if not _holds_secret(name, value)}
    if env := {name: value for name, value in variables.items() if value}:
        entry["env"] = env
    return {"mcpServers": {"sourcebook": entry}}


def url_of(port: int) -> str:
    return f"http://{LOOPBACK}:{port}{HTTP_PATH}"


def secrets_left_out(settings: Settings) -> list[str]:
    ours = [PREFIX + name.upper() for name, value in settings if _is_secret(name, value)]
    return ours + [name for name, value in _inherited().items() if _holds_secret(name, value)]


def _inherited() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name in _PASSED_ON and value}


def _holds_secret(variable: str, value: str) -> bool:
    """A proxy's address may have a password, with or without a scheme in front of it."""
    return variable == "HF_TOKEN" or (variable.upper().endswith(("_PROXY", "_ENDPOINT")) and "@" in value)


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
