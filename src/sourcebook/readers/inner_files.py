"""Reads the files inside a file, such as attachments and the members of an archive, into its blocks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache

from sourcebook import readers
from sourcebook.errors import SourcebookError, UnsupportedFormatError
from sourcebook.readers.base import ReadOptions, some_of
from sourcebook.readers.budget import Budget, OverBudgetError
from sourcebook.records import Location
from sourcebook.text.blocks import Block, Parsed, Unread, relocated

NAMED = 5


@dataclass(frozen=True, slots=True)
class InnerFile:
    """A file inside another. `load` is called only once `size`, in bytes, is known to be within the limit."""

    name: str
    size: int
    load: Callable[[], bytes]


def with_inner_files(parent: Parsed, files: Iterable[InnerFile], options: ReadOptions) -> Parsed:
    """Return `parent` followed by the content of `files`, each under a heading with its name.

    A file that cannot be read becomes an unread part. Past a limit on depth, count or size, which all
    levels of nesting share, the outermost file is refused.
    """
    budget = options.budget or Budget(options.max_expanded_mb)
    admitted = []
    for file in files:
        budget.admit(file.size, options.depth + 1)
        admitted.append(file)
    inside = replace(options, budget=budget, depth=options.depth + 1)
    blocks, unread = list(parent.blocks), list(parent.unread)
    unsupported = []
    for file in admitted:
        name = " ".join(file.name.encode(errors="replace").decode().split())
        parsed = _read(file, inside)
        if parsed is None:
            unsupported.append(name)
            continue
        if parsed.blocks:
            blocks.append(Block("heading", name, level=1, location=Location(file=name)))
            blocks += (_moved_into(name, block) for block in parsed.blocks)
        for part in parsed.unread:
            unread.append(Unread(f"{name}{f', page {part.page}' if part.page else ''}: {part.reason}"))
    if unsupported:
        fix = "No reader takes such a file. Convert it to a format listed in docs/formats.md."
        unread.append(Unread(f"{some_of(unsupported, NAMED)}: {fix}"))
    return replace(parent, blocks=blocks, unread=unread)


def _read(file: InnerFile, options: ReadOptions) -> Parsed | None:
    """Return None for a file that no reader takes."""
    load = cache(file.load)
    try:
        kind = readers.format_of(file.name, load, is_chosen=False)
        return readers.read(load(), kind, options)
    except UnsupportedFormatError:
        return None
    except (OverBudgetError, MemoryError):
        raise
    except SourcebookError as error:
        reason = str(error)
    except Exception as error:  # noqa: BLE001 - one damaged file must not cost the others
        reason = f"Its reader failed ({type(error).__name__}). The file may be damaged: save it again."
    return Parsed([], unread=[Unread(reason)])


def _moved_into(name: str, block: Block) -> Block:
    """Place a block in the file `name`. Its page becomes an anchor, as pages and boxes are the parent's."""

    def move(location: Location) -> Location:
        page = f"page={block.page}" if block.page and not (location.slide or location.sheet) else None
        file = f"{name}/{location.file}" if location.file else name
        return replace(location, file=file, anchor=location.anchor or page, boxes=None)

    rows = tuple(
        row if row.location != Location() else replace(row, location=block.location) for row in block.rows
    )
    moved = relocated(replace(block, rows=rows), move)
    return replace(moved, page=None, level=block.level + (block.kind == "heading"))
