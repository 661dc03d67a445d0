"""Reads and writes `state/graph.json`."""

from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from sourcebook.errors import StoreError
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.layout import Vault


def save(vault: Vault, graph: Graph) -> None:
    vault.write(vault.graph_path, graph.to_json(indent=None))


def load(vault: Vault) -> Graph | None:
    """Return the last compiled graph, or None.

    The object is cached and shared, so callers must not alter it.
    """
    path = vault.locate(vault.state, vault.graph_path.name)
    if path is None or not path.is_file():
        return None
    try:
        status = path.stat()
        return _parsed(path, (status.st_ino, status.st_size, status.st_mtime_ns))
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    except ValidationError as error:
        raise StoreError(f"{path} is damaged. Run `sourcebook compile` to write it anew.") from error


@lru_cache(maxsize=1)
def _parsed(path: Path, _identity: tuple[int, int, int]) -> Graph:
    return Graph.model_validate_json(path.read_bytes())
