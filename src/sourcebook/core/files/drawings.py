"""Describes a draw.io diagram or an SVG drawing as Markdown lists."""

from collections import defaultdict
from collections.abc import Iterator

from sourcebook.readers import ReadOptions, drawio, svg
from sourcebook.readers.containers import parse_xml
from sourcebook.readers.diagram import DiagramPage
from sourcebook.readers.html_text import tidy

_NONE = ["(none)"]


def describe_drawio(name: str, data: bytes, options: ReadOptions) -> str:
    pages = drawio.pages_of(data, options)
    lines = [f"# {name} (draw.io diagram)"]
    for number, page in enumerate(pages, 1):
        if len(pages) > 1:
            lines += ["", f"# Page {number}: {page.name}"]
        lines += ["", "## Nodes", *(list(_nodes(page)) or _NONE)]
        lines += ["", "## Connections", *(list(_connections(page)) or _NONE)]
    return "\n".join(lines)


def describe_svg(name: str, data: bytes, options: ReadOptions) -> str:
    parsed, root = svg.read(data, options), parse_xml(data, options)
    # The reader gives notes and drawn text alike, so each note claims the first block with its words.
    notes = defaultdict(list)
    for tag, kind in (("title", "title"), ("desc", "description")):
        for note in root.iter(f"{{*}}{tag}"):
            notes[note.sourceline, tidy("".join(note.itertext()))].append(kind)
    items = []
    for block in parsed.blocks:
        unclaimed = notes[block.location.line, block.text]
        label = unclaimed.pop(0) if unclaimed else None
        items.append(f"- [{label}: {block.text}]" if label else f"- {block.text.removeprefix('- ')}")
    items += (f"Not read: {part.reason}" for part in parsed.unread)
    return "\n".join([f"# {parsed.title or name} (SVG diagram)", "", "## Text elements", *(items or _NONE)])


def _nodes(page: DiagramPage) -> Iterator[str]:
    for shape in page.shapes:
        if label := shape.label or shape.stencil:
            yield f"- **{label}** (id: {shape.id})" + "".join(f"; {k}: {v}" for k, v in shape.data.items())


def _connections(page: DiagramPage) -> Iterator[str]:
    names: dict[str | None, str] = {shape.id: shape.label or shape.stencil for shape in page.shapes}
    for line in page.connections:
        ends = [names.get(end) or end or "(unattached)" for end in (line.source, line.target)]
        if line.arrow_at_source and not line.arrow_at_target:
            ends.reverse()
        arrow = "↔" if line.arrow_at_source and line.arrow_at_target else "→"
        yield f"- {ends[0]} {f'—[{line.label}]' if line.label else ''}{arrow} {ends[1]}"
