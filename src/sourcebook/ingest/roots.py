"""The followed paths: their names, their labels, and which lies inside which."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePath

from sourcebook.backends.store import absences, sources
from sourcebook.backends.store.corpus import Corpus
from sourcebook.backends.store.sources import Root
from sourcebook.backends.store.view import View
from sourcebook.backends.store.writer import Writer
from sourcebook.ingest.items import Labels, merge_labels
from sourcebook.text.limits import normal_id


def by_path(view: View) -> dict[str, Root]:
    return {root.path: root for root in sources.all_roots(view)}


def around(path: str, roots: Mapping[str, Root]) -> Iterator[Root]:
    """Yield the followed folders that contain a path, innermost first."""
    found = (roots.get(str(folder)) for folder in PurePath(path).parents)
    return (root for root in found if root and root.is_folder)


def follow(corpus: Corpus, paths: Sequence[Path], labels: Labels) -> list[Root]:
    """Record the paths as roots, even those that were removed before.

    Return their roots and those inside them, which all take the labels.
    """
    with corpus.read() as view:
        stored = by_path(view)
    wanted = _roots_after_adding(stored, paths, labels)
    if labels or any(stored.get(root.path) != root for root in wanted):
        with corpus.write() as writer:
            # Worked out again under the lock, since another process may have taken a name.
            wanted = _roots_after_adding(by_path(writer), paths, labels)
            for root in wanted:
                sources.save_root(writer, root)
            absences.release(writer, list(map(str, paths)))
            _label_vanished(writer, paths, labels)
    return wanted


def _label_vanished(writer: Writer, paths: Sequence[Path], labels: Labels) -> None:
    """Give the new labels to the folder's vanished files too, in case they return."""
    for file in absences.all_vanished(writer).values() if labels else ():
        if any(map(PurePath(file.source).is_relative_to, paths)):
            absences.remember(writer, replace(file, labels=merge_labels(file.labels, labels)))


def _roots_after_adding(stored: Mapping[str, Root], paths: Sequence[Path], labels: Labels) -> list[Root]:
    roots = dict(stored)
    names = {normal_id(root.name) for root in roots.values()}
    # Outer ones first, so that those inside them are named after them.
    for path in sorted(paths, key=lambda path: len(path.parts)):
        root = roots.get(str(path)) or _new_root(path, roots, names)
        roots[root.path] = replace(root, is_folder=path.is_dir())
        names.add(root.name)
    given = set(map(str, paths))
    return [
        replace(root, labels=merge_labels(root.labels, labels))
        for root in roots.values()
        if root.path in given or any(outer.path in given for outer in around(root.path, roots))
    ]


def _new_root(path: Path, roots: Mapping[str, Root], taken: set[str]) -> Root:
    """Make a root. Inside a followed folder, it takes that folder's labels and keeps its name there."""
    is_folder = path.is_dir()
    if outer := next(around(str(path), roots), None):
        name = normal_id(f"{outer.name}/{path.relative_to(outer.path).as_posix()}")
        return Root(str(path), name, is_folder, outer.labels)
    base = normal_id(path.name) or "root"
    others = (f"{base}-{number}" if is_folder else f"{base} ({number})" for number in count(2))
    name = next(name for name in others if name not in taken) if base in taken else base
    return Root(str(path), name, is_folder, {})
