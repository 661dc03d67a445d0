#!/usr/bin/env python3
"""Starts `sourcebook mcp --tools rag`, for callers that want a script's path (RAG_MCP_SCRIPT).

Any Python 3 can run it. Arguments are passed on.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

IS_WINDOWS = os.name == "nt"


def command() -> "list[str]":
    """Sourcebook in this interpreter, else in the environment that this file lies in, else on PATH."""
    module = ["-P", "-m", "sourcebook"]
    if importlib.util.find_spec("sourcebook"):
        return [sys.executable, *module]
    for folder in Path(__file__).resolve().parents:
        for home in (folder, folder / ".venv"):
            scripts = str(home / ("Scripts" if IS_WINDOWS else "bin"))
            if (home / "pyvenv.cfg").is_file() and (found := shutil.which("sourcebook", path=scripts)):
                return [found]
    if found := shutil.which("sourcebook"):
        return [found]
    sys.exit("Cannot find Sourcebook. Install it, or run this script with the Python that has it.")


if __name__ == "__main__":
    given = sys.argv[1:]
    tools = [] if any(argument.startswith("--tools") for argument in given) else ["--tools", "rag"]
    line = [*command(), "mcp", *tools, *given]
    if IS_WINDOWS:  # There, `execv` ends this process, and the client takes the server for dead.
        sys.exit(subprocess.call(line))
    os.execv(line[0], line)
