"""Compares an edition with the files in `wiki/`, and applies the difference."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sourcebook.vault.graph import files
from sourcebook.vault.graph.records import Graph
from sourcebook.vault.graph.report import Report
from sourcebook.vault.layout import LOG, Vault, text_of
from sourcebook.vault.names import now
from sourcebook.vault.pages import is_derived, is_untouched, seal_of, with_frontmatter

COMPILED = ("sources/", "code/", "concepts/", "entities/", "graph/", "index.md")


class Change(NamedTuple):
    """A page's text now and next. None is no file."""

    path: str
    old: str | None
    new: str | None

    @property
    def undoes_an_edit(self) -> bool:
        return self.old is not None and not is_untouched(self.old)


def read_wiki(vault: Vault) -> dict[str, str]:
    """Every page's text, by path."""
    texts = ((name, text_of(path)) for name, path in vault.page_files().items())
    return {name: text for name, text in texts if text is not None}


def is_compiled(path: str, text: str) -> bool:
    """Whether compile wrote the file, and there. A page that the user copied elsewhere is theirs."""
    return path.startswith(COMPILED) and seal_of(text) is not None


def changes(present: Mapping[str, str], wanted: Mapping[str, str]) -> Iterator[Change]:
    """An edited page is no change for as long as the page that it started from is still the one wanted."""
    for path in sorted(present.keys() | wanted.keys()):
        old, new = present.get(path), wanted.get(path)
        if old is None or (seal_of(old) != seal_of(new) if new else is_compiled(path, old)):
            yield Change(path, old, new)


def publish(vault: Vault, applied: Iterable[Change], what: str) -> list[str]:
    """Returns the paths written or deleted. After a crash, the next compile does the rest."""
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
    """Append a line to the log, unless a file of the user's has its name."""
    log = vault.read(vault.wiki, LOG)
    if log is None:
        log = with_frontmatter({"title": "Log"}, "# Log") + "\n"
    if is_derived(log):
        vault.write(vault.wiki / LOG, f"{log}- {now()}: {line}\n")


def publish_graph(vault: Vault, graph: Graph, report: Report) -> None:
    """Call it after `publish`, so that the graph names no page that is not there yet."""
    vault.write(vault.wiki / "graph" / "report.json", report.text(), durable=False)
    files.save(vault, graph)
