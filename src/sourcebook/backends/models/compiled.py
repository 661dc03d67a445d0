"""The cache of compiled graphs and weight hashes. Any file in it may be deleted or damaged at any time."""

import hashlib
import json
import logging
import re
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

from sourcebook.backends.models.files import CONFIG, ModelFiles
from sourcebook.errors import ModelError
from sourcebook.records import Progress

# Raise it when graph.py would build a different graph from the same weights.
GRAPH_VERSION = 2
CHECKSUM_BYTES = 4
SHA256 = re.compile(r"[0-9a-f]{64}")

log = logging.getLogger(__name__)


def weight_hash(files: ModelFiles, weights: Path, cache: Path) -> str:
    """The SHA-256 of the weights, computed again whenever their file has been written to."""

    def compute() -> bytes:
        with weights.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest().encode()

    try:
        digest = _remembered(_hash_file(weights, cache), compute).decode()
    except OSError as error:
        raise files.damaged(weights.name, error) from error
    # The hub's cache links a large file to a blob named by its hash, which shows damage that leaves the
    # file well formed. Only this first link counts: the blob may link on to a name from another hash.
    blob = weights.readlink().name if files.from_hub and weights.is_symlink() else ""
    if SHA256.fullmatch(blob) and blob != digest:
        raise files.damaged(weights.name, "it does not match its published checksum")
    return digest


def has_been_loaded(weights: Path, cache: Path) -> bool:
    """Whether Sourcebook has loaded this very file before."""
    return _hash_file(weights, cache).is_file()


def compiled_graph(
    files: ModelFiles, weights: Path, digest: str, cache: Path, progress: Progress | None
) -> bytes:
    """The int8 graph of these weights, compiled now unless an intact one is cached."""
    config = files.json(CONFIG)

    def compile_weights() -> bytes:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        from sourcebook.backends.models.graph import build

        if progress:
            progress(f"Compiling {files.name}", 0, 1)
        try:
            graph = build(config, load_file(weights))
        except (SafetensorError, OSError) as error:
            raise files.damaged(weights.name, error) from error
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(
                f"The model {files.name} cannot be compiled: its {weights.name} and {CONFIG} do not describe "
                f"a standard BERT, RoBERTa or XLM-R ({error!r}). Name another model."
            ) from error
        if progress:
            progress(f"Compiling {files.name}", 1, 1)
        return graph

    return _remembered(cache / f"{_key(GRAPH_VERSION, digest, config)}.graph", compile_weights)


def _hash_file(weights: Path, cache: Path) -> Path:
    real = weights.resolve()
    status = real.stat()
    return cache / f"{_key(str(real), status.st_size, status.st_mtime_ns, status.st_ctime_ns)}.sha256"


def _key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _remembered(path: Path, make: Callable[[], bytes]) -> bytes:
    """What `make` returns, kept at `path`. Racing processes write the same bytes, so no lock is needed."""
    content = _read(path)
    if content is None:
        content = make()
        try:
            _write(path, content)
        except OSError as error:
            log.warning(
                "Cannot write to %s (%s); set SOURCEBOOK_MODEL_CACHE to start faster.", path.parent, error
            )
    return content


def _read(path: Path) -> bytes | None:
    try:
        with path.open("rb", buffering=0) as file:
            checksum, content = file.read(CHECKSUM_BYTES), file.readall()
    except OSError:
        return None
    return content if content and checksum == _checksum(content) else None


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / path.name
        with draft.open("wb") as file:
            file.writelines([_checksum(content), content])
        draft.replace(path)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(CHECKSUM_BYTES)
