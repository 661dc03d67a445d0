"""Named arrays in one file, which is written once, named by its checksum, and memory-mapped."""

import json
import mmap
import os
import secrets
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_ALIGNMENT = 8


def save(folder: Path, arrays: Mapping[str, Array]) -> str:
    """Write a line of JSON that describes the arrays, and then their bytes. Return the file's name."""
    layout = json.dumps({name: [array.dtype.str, len(array)] for name, array in arrays.items()})
    draft, checksum = folder / "draft", 0
    with draft.open("wb") as file:
        for part in (memoryview(f"{layout}\n".encode()), *(array.data for array in arrays.values())):
            for piece in (memoryview(bytes(-file.tell() % _ALIGNMENT)), part):
                file.write(piece)
                checksum = zlib.crc32(piece, checksum)
        file.flush()
        os.fsync(file.fileno())
    return draft.replace(folder / f"{secrets.token_hex(4)}-{checksum:08x}.arrays").name


def load(path: Path) -> dict[str, Array]:
    """Map a file's arrays, or raise `ValueError` if it is damaged."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if not path.stem.endswith(f"{zlib.crc32(data):08x}"):
        raise ValueError(f"{path.name} fails its checksum")
    arrays, layout = {}, json.loads(data.readline())
    offset = data.tell()
    for name, (kind, length) in layout.items():
        offset += -offset % _ALIGNMENT
        arrays[name] = np.frombuffer(data, kind, length, offset)
        offset += arrays[name].nbytes
    return arrays
