"""Compares the pages of a build with the files in `wiki/`, and applies the difference."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sourcebook.vault.graph import files
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.graph.report import GraphReport
from sourcebook.vault.layout import COMPILED, LOG, Vault, text_of
from sourcebook.vault.markdown.page_file import checksum_of, is_derived, is_untouched, with_frontmatter
from sourcebook.vault.names import now


class Change(NamedTuple):
    """A page's current and next text. None means that there is no file."""

    path: str
    old: str | None
    new: str | None

    @property
    def overwrites_edit(self) -> bool:
        return self.old is not None and not is_untouched(self.old)


def read_wiki(vault: Vault) -> dict[str, str]:
    """Return every page's text by path."""
    texts = ((name, text_of(path)) for name, path in vault.page_files().items())
    return {name: text for name, text in texts if text is not None}


def is_compiled(path: str, text: str) -> bool:
    """Return whether a compile wrote this file at this path. A page copied elsewhere is the user's."""
    return path.startswith(COMPILED) and checksum_of(text) is not None


def changes(present: Mapping[str, str], wanted: Mapping[str, str]) -> Iterator[Change]:
    """Yield the pages to write or delete. An edited page is left alone until its generated text changes."""
    for path in sorted(present.keys() | wanted.keys()):
        old, new = present.get(path), wanted.get(path)
        if old is None or (checksum_of(old) != checksum_of(new) if new else is_compiled(path, old)):
            yield Change(path, old, new)


def publish(vault: Vault, applied: Iterable[Change], what: str) -> list[str]:
    """Apply the changes and return their paths. After a crash, the next compile finishes the job."""
    paths = []
    for path, _, text in applied:
        if text is None:
            vault.delete(vault.wiki / path)
        else:
            vault.write(vault.wiki / path, text, durable=False)
        paths.append(path)
    if paths:
        _log(vault, f"{what}. Pages changed: {len(paths):,}.")
    return paths


def _log(vault: Vault, line: str) -> None:
    """Append a line to the log, unless the user has a file of their own under that name."""
    log = vault.read(vault.wiki, LOG)
    if log is None:
        log = with_frontmatter({"title": "Log"}, "# Log") + "\n"
    if is_derived(log):
        vault.write(vault.wiki / LOG, f"{log}- {now()}: {line}\n")


def publish_graph(vault: Vault, graph: Graph, report: GraphReport) -> None:
    """Write the graph and its report. Call it after `publish`, so that the graph names no missing page."""
    vault.write(vault.wiki / "graph" / "report.json", report.to_json(), durable=False)
    files.save(vault, graph)
