"""The folder that holds the peers' environments and all that is prepared, and the way to call a side."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from measuring import peak_megabytes

HERE = Path(__file__).parent
REPOSITORY = HERE.parent.parent
_ENVIRONMENTS = {"llamaindex": "llamaindex", "lance": "engines", "bm25": "engines"}
"""The requirements file of each side that does not run in this Python."""
_QUIET = {
    "ANONYMIZED_TELEMETRY": "False",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "LANCE_LOG": "error",
    "LANCEDB_LOG": "error",
}


class Call(NamedTuple):
    result: Any
    seconds: float
    """Of the whole process, from its start to its exit."""
    megabytes: float
    """Its peak memory, if it was weighed."""


@dataclass(frozen=True)
class Workspace:
    root: Path

    def prepared(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder that `make` fills once. One that was left unfinished is made again."""
        folder, done = self.root / name, self.root / f"{name}.done"
        if not done.exists():
            print(f"Preparing {name}", flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            make(folder)
            done.touch()
        return folder

    def environment(self, name: str) -> Path:
        requirements = HERE / f"{name}.txt"
        version = hashlib.sha256(requirements.read_bytes()).hexdigest()[:8]
        return self.prepared(f"{name}-{version}", lambda folder: install(folder, "-r", requirements))

    def call(
        self, side: str, function: str, *, online: bool = False, weigh: bool = False, **arguments: Any
    ) -> Call:
        """A new process, kept from the model hub unless it is `online`. To `weigh` it costs some CPU."""
        own = _ENVIRONMENTS.get(side)
        python = _python(self.environment(own)) if own else sys.executable
        variables = {
            name: value
            for name, value in os.environ.items()
            # An installed package has its bytecode. Without it, every process would time the compiler.
            if name != "PYTHONDONTWRITEBYTECODE" and not name.startswith("SOURCEBOOK_")
        }
        variables |= _QUIET | ({} if online else {"HF_HUB_OFFLINE": "1"})
        with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as watcher:
            given, result = Path(scratch, "arguments"), Path(scratch, "result")
            given.write_text(json.dumps(arguments, default=str))
            command = [python, "-m", "comparison.sides", side, function, given, result]
            started = time.perf_counter()
            child = subprocess.Popen(
                command, cwd=HERE.parent, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
            )
            peak = watcher.submit(peak_megabytes, child.pid, lambda: weigh and child.returncode is None)
            output, _ = child.communicate()
            seconds = time.perf_counter() - started
            if child.returncode:
                raise SystemExit(f"{side}.{function} failed:\n{output.decode(errors='replace')}")
            return Call(json.loads(result.read_text()), seconds, peak.result())


def install(folder: Path, *wanted: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([_python(folder), "-m", "pip", "install", "--quiet", *wanted], check=True)


def _python(environment: Path) -> Path:
    return environment / ("Scripts" if os.name == "nt" else "bin") / "python"
