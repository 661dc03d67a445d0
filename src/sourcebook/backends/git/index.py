"""The paths in Git's index file, versions 2 to 4, as gitformat-index(5) describes it."""

import errno
import struct
from collections.abc import Iterator
from pathlib import Path

from sourcebook.backends.git.files import read_file

MAX_INDEX_BYTES = 2**29
MAX_PATH_BYTES = 2**15
_STATUS_BYTES = 40
_HAS_EXTENDED_FLAGS = 0x40


def tracked_paths(file: Path, hash_bytes: int) -> list[bytes]:
    """Return every tracked path, from the top of the work tree. A repository with no index yet has none."""
    try:
        paths, extensions = _read(file, hash_bytes)
        link = extensions.get(b"link", b"")
        if any(link[:hash_bytes]):  # A split index holds only what differs from a shared one.
            shared, _ = _read(file.with_name(f"sharedindex.{link[:hash_bytes].hex()}"), hash_bytes)
            deleted = set(_set_bits(link[hash_bytes:], len(shared)))
            paths += (path for position, path in enumerate(shared) if position not in deleted)
    except (ValueError, IndexError, struct.error) as error:
        raise OSError(errno.EINVAL, "it is not an index as Git writes it", str(file)) from error
    return paths


def _read(file: Path, hash_bytes: int) -> tuple[list[bytes], dict[bytes, bytes]]:
    """Return the paths of the entries, and the extensions by name."""
    data = read_file(file, MAX_INDEX_BYTES)
    if not data:
        return [], {}
    signature, version, count = struct.unpack_from(">4sII", data)
    if signature != b"DIRC" or version not in (2, 3, 4):
        raise ValueError("Unknown format.")
    paths, path, offset = [], b"", 12
    for _ in range(count):
        flags = offset + _STATUS_BYTES + hash_bytes
        start = flags + (4 if data[flags] & _HAS_EXTENDED_FLAGS else 2)
        # Version 4 says how much of the previous path to drop. The others pad an entry to eight bytes.
        dropped, start = _varint(data, start) if version == 4 else (len(path), start)
        end = data.index(b"\0", start)
        path = path[: len(path) - dropped] + data[start:end]
        if len(path) > MAX_PATH_BYTES:
            raise ValueError("Too long a path.")
        paths.append(path)
        offset = end + (1 if version == 4 else 8 - (end - offset) % 8)
    extensions = {}
    while offset < len(data) - hash_bytes:
        name, size = struct.unpack_from(">4sI", data, offset)
        offset += 8 + size
        extensions[name] = data[offset - size : offset]
    return paths, extensions


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """Return the number at `start`, and the offset after it."""
    value = -1
    for offset in range(start, start + 4):
        value = ((value + 1) << 7) | (data[offset] & 0x7F)
        if data[offset] < 0x80:
            return value, offset + 1
    raise ValueError("Too long a number.")


def _set_bits(bitmap: bytes, limit: int) -> Iterator[int]:
    """Yield the positions that are set in an EWAH bitmap, in which each run precedes its literal words."""
    _, count = struct.unpack_from(">II", bitmap)
    position = literals = 0
    for word in struct.unpack_from(f">{count}Q", bitmap, 8):
        if literals:
            yield from (position + bit for bit in range(64) if word >> bit & 1)
            position, literals = position + 64, literals - 1
        else:
            run_end, literals = position + 64 * (word >> 1 & 0xFFFFFFFF), word >> 33
            if word & 1:
                yield from range(position, min(run_end, limit))
            position = run_end
