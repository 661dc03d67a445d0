"""The cache of compiled graphs and weight hashes. Any file in it may be deleted or damaged at any time."""

import hashlib
import json
import logging
import re
import tempfile
import zlib
from collections.abc import Iterable
from pathlib import Path

from sourcebook.backends.models.files import CONFIG, ModelFiles
from sourcebook.errors import ModelError
from sourcebook.records import Progress

# Raise it when a different graph would be built from the same weights.
GRAPH_VERSION = 4
# Each file opens with its checksum, tagged as a protobuf field that ONNX does not have. The runtime skips
# it, and so can load a graph straight from its file, which takes half the memory of loading it from bytes.
CHECKSUM_TAG = b"\xc5\x3e"
HEADER_BYTES = len(CHECKSUM_TAG) + 4
SHA256 = re.compile(r"[0-9a-f]{64}")

log = logging.getLogger(__name__)


def weight_hash(files: ModelFiles, weights: Path, cache: Path) -> str:
    """The SHA-256 of the weights, computed again whenever their file has been written to."""
    try:
        path = _hash_file(weights, cache)
        if _is_intact(path):
            digest = path.read_bytes()[HEADER_BYTES:].decode()
        else:
            with weights.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            _store(path, digest.encode())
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
) -> Path | bytes:
    """The file of these weights' int8 graph, compiled if need be; its bytes if it cannot be written."""
    path = cache / f"{_key(GRAPH_VERSION, digest, files.json(CONFIG))}.graph"
    if _is_intact(path):
        return path
    if progress:
        progress(f"Compiling {files.name}", 0, 1)
    graph = _compile(files, weights)
    if progress:
        progress(f"Compiling {files.name}", 1, 1)
    return path if _store(path, graph) else graph


def _compile(files: ModelFiles, weights: Path) -> bytes:
    from safetensors import SafetensorError

    from sourcebook.backends.models.bert import BertGraph
    from sourcebook.backends.models.deberta import DebertaGraph
    from sourcebook.backends.models.graph import WeightFile
    from sourcebook.backends.models.mpnet import MpnetGraph

    config = files.json(CONFIG)
    architecture = {"deberta-v2": DebertaGraph, "mpnet": MpnetGraph}.get(config["model_type"], BertGraph)
    try:
        return architecture(config, WeightFile(weights)).build()
    except (SafetensorError, OSError) as error:
        raise files.damaged(weights.name, error) from error
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(
            f"The model {files.name} cannot be compiled: its {weights.name} and {CONFIG} do not describe "
            f"a standard BERT, RoBERTa, XLM-R, MPNet or DeBERTa-v3 ({error!r}). Name another model."
        ) from error


def _hash_file(weights: Path, cache: Path) -> Path:
    real = weights.resolve()
    status = real.stat()
    return cache / f"{_key(str(real), status.st_size, status.st_mtime_ns, status.st_ctime_ns)}.sha256"


def _key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _is_intact(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            header = file.read(HEADER_BYTES)
            return bool(file.peek(1)) and header == _header(iter(lambda: file.read(2**20), b""))
    except OSError:
        return False


def _store(path: Path, content: bytes) -> bool:
    """Return whether the content could be written. Racing processes write the same bytes, so none locks."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder) / path.name
            with draft.open("wb") as file:
                file.writelines([_header([content]), content])
            draft.replace(path)
    except OSError as error:
        log.warning(
            "Cannot write to %s (%s); set SOURCEBOOK_MODEL_CACHE to start faster.", path.parent, error
        )
        return False
    return True


def _header(pieces: Iterable[bytes]) -> bytes:
    checksum = 0
    for piece in pieces:
        checksum = zlib.crc32(piece, checksum)
    return CHECKSUM_TAG + checksum.to_bytes(4)
