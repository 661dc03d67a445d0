"""Runs Sourcebook in processes of its own."""

import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "sourcebook"]


def environment(**variables):
    """Keeps bytecode even where that is turned off: compiling the libraries takes seconds a process."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    if inherited.pop("PYTHONDONTWRITEBYTECODE", None):
        inherited.setdefault("PYTHONPYCACHEPREFIX", str(TESTS.parent / ".pytest_cache" / "bytecode"))
    search_path = os.pathsep.join(filter(None, [str(TESTS), inherited.get("PYTHONPATH")]))
    return inherited | {"PYTHONPATH": search_path} | variables


def run(command, **variables):
    return subprocess.run(
        list(map(str, command)), env=environment(**variables), capture_output=True, text=True, timeout=120
    )
