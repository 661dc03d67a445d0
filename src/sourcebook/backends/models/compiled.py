"""The cache of compiled graphs and weight hashes. Any file in it may be deleted, or be found damaged."""

import hashlib
import json
import logging
import mmap
import os
import re
import tempfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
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
        path = _stamped(weights, cache, ".sha256")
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
    return _stamped(weights, cache, ".sha256").is_file()


def compiled_graph(
    files: ModelFiles, weights: Path, digest: str, cache: Path, progress: Progress | None
) -> Path | bytes:
    """The file of these weights' int8 graph, compiled if need be; its bytes if it cannot be written."""
    path = cache / f"{_key(GRAPH_VERSION, digest, files.json(CONFIG))}.graph"
    if _is_as_checked(path):
        return _outline(path)
    if progress:
        progress(f"Compiling {files.name}", 0, 1)
    graph = _compile(files, weights)
    if progress:
        progress(f"Compiling {files.name}", 1, 1)
    if not _store(path, graph):
        return graph
    del graph  # Making the outline takes as much memory again.
    return _outline(path)


def _outline(graph: Path) -> Path:
    """A small graph that refers to the weights in `graph`, or `graph` itself if that cannot be written.

    The runtime then maps the weights into memory instead of parsing and copying them, in half the time.
    """
    with graph.open("rb") as file:
        path = graph.with_name(f"{_key(graph.name, file.read(HEADER_BYTES).hex())}.outline")
        if _is_intact(path):
            return path
        if not os.access(graph.parent, os.W_OK):
            return graph
        import onnx

        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            model, offset = onnx.ModelProto(), 0
            model.ParseFromString(memoryview(content)[HEADER_BYTES:])
            # Only single bytes can be mapped from wherever they lie, and they are nearly all.
            for tensor in (one for one in model.graph.initializer if one.data_type == onnx.TensorProto.INT8):
                data = tensor.raw_data
                offset = content.find(data, offset)
                onnx.external_data_helper.set_external_data(tensor, graph.name, offset, len(data))
                tensor.ClearField("raw_data")
                offset += len(data)
    return path if _store(path, model.SerializeToString()) else graph


def _is_as_checked(path: Path) -> bool:
    """Whether a large file is intact. It is read for that only if it has been written to since last time."""
    if path.is_file() and _stamped(path, path.parent, ".checked").exists():
        return True
    if is_intact := _is_intact(path):
        with suppress(OSError):
            _stamped(path, path.parent, ".checked").touch()
    return is_intact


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


def _stamped(file: Path, cache: Path, suffix: str) -> Path:
    """The place for a fact about the file as it is now."""
    real = file.resolve()
    status = real.stat()
    return cache / f"{_key(str(real), status.st_size, status.st_mtime_ns, status.st_ctime_ns)}{suffix}"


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
