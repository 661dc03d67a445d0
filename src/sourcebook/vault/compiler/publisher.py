"""Compares the pages of a build with the files in `wiki/`, and applies the difference."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sourcebook.vault.compiler.assembly import Wiki
from sourcebook.vault.graph import files
from sourcebook.vault.layout import COMPILED, LOG, Vault, text_of
from sourcebook.vault.markdown.page_file import checksum_of, is_derived, is_untouched, parse, with_frontmatter
from sourcebook.vault.names import now

VERSION_FIELDS = ("source_hashes", "source_semantic_hashes", "updated_at")
"""Any change to a source moves these on all of its pages, which is no reason to write them."""

_VERSIONS = re.compile(rf"(?m)^(?:{'|'.join(VERSION_FIELDS)}|checksum): .*")


class Change(NamedTuple):
    """A page's current and next text. None means that there is no file."""

    path: str
    old: str | None
    new: str | None

    @property
    def overwrites_edit(self) -> bool:
        return self.old is not None and not is_untouched(self.old)

    @property
    def is_visible(self) -> bool:
        """Whether the page's words change, and not only its pins or its frontmatter."""
        before, after = (parse(text or "")[0].get("words_hash") for text in (self.old, self.new))
        return not before or before != after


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
        change = Change(path, old, new)
        if old is None or new is None:
            if old is None or is_compiled(path, old):
                yield change
        elif checksum_of(old) != checksum_of(new) and (
            change.is_visible or (is_untouched(old) and _VERSIONS.sub("", old) != _VERSIONS.sub("", new))
        ):
            yield change


def publish(vault: Vault, applied: Iterable[Change], what: str) -> list[str]:
    """Apply the changes and return the visible ones' paths. After a crash, the next compile finishes."""
    paths = []
    for change in applied:
        path, _, text = change
        if text is None:
            vault.delete(vault.wiki / path)
        else:
            vault.write(vault.wiki / path, text, durable=False)
        paths += [path] * change.is_visible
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


def publish_graph(vault: Vault, wiki: Wiki) -> None:
    """Write the graph and its report. Call it after `publish`, so that the graph names no missing page."""
    vault.write(vault.wiki / "graph" / "report.json", wiki.report.to_json(), durable=False)
    files.save(vault, wiki.graph)
