"""Checks tantivy's files against the checksums in their footers, which tantivy writes but never reads.

A damaged posting list would otherwise lose matches in silence, and a truncated mapping kill the process.
"""

import json
import mmap
import os
import zlib
from pathlib import Path

from sourcebook.backends.store.sources import stamp_of

_SEARCHED_PARTS = ("term", "idx", "pos", "fieldnorm", "fast")
_TRAILER_BYTES = 8
"""A file ends with a JSON footer, the footer's length, and a magic number."""


def check_segments(folder: Path, passed: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """Raise `ValueError` on damage, or return the files' names and stamps. Those in `passed` are not read."""
    sound = set()
    for name in _live_files(folder):
        try:
            seen = name, stamp_of(os.stat(f"{folder}/{name}"))  # noqa: PTH116 (runs before every search)
            if seen not in passed:
                _check_file(folder / name)
        except FileNotFoundError:  # Merged away meanwhile. If it is really needed, tantivy will say so.
            continue
        sound.add(seen)
    return sound


def _live_files(folder: Path) -> list[str]:
    """Return the files of the last commit. Others may be half written."""
    names = []
    for segment in json.loads((folder / "meta.json").read_bytes())["segments"]:
        deletes = [f"{segment['deletes']['opstamp']}.del"] if segment["deletes"] else []
        stem = str(segment["segment_id"]).replace("-", "")
        names += [f"{stem}.{part}" for part in (*_SEARCHED_PARTS, *deletes)]
    return names


def _check_file(path: Path) -> None:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = len(data) - _TRAILER_BYTES
        footer = max(0, end - int.from_bytes(data[end : end + 4], "little"))
        with memoryview(data)[:footer] as body:
            if zlib.crc32(body) != json.loads(data[footer:end])["crc"]:
                raise ValueError(f"{path.name} fails its checksum")
