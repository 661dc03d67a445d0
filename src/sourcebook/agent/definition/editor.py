"""Reads, saves and deletes an agent's files. An edit must keep the agent valid and add no capability."""

import codecs
import hashlib
import os
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sourcebook.agent.definition import edit_policy, schemas, syntax
from sourcebook.agent.definition.folder import MAX_FILE_BYTES, Folder
from sourcebook.agent.definition.loader import read
from sourcebook.agent.definition.merging import YOURS, merged
from sourcebook.agent.definition.model import DefinitionProblem
from sourcebook.agent.definition.problems import DefinitionError, problem
from sourcebook.agent.definition.source_file import SourceFile
from sourcebook.agent.definition.yaml_patch import patch
from sourcebook.core.files.atomic_write import replace_file
from sourcebook.errors import (
    InvalidArgumentError,
    NotFoundError,
    OutsideRootsError,
    SourcebookError,
    StoreError,
    os_errors_as,
)
from sourcebook.ingest.paths import PathLike
from sourcebook.text.limits import check_text

MAX_PATH_CHARS = 200
_BODY = "body"
_LINE = re.compile(rb"(?<![^\r\n])([^\r\n]*)(\r\n?|\n)")
_save_lock = threading.Lock()


class EditConflictError(SourcebookError):
    """The file is not at the version that the editor read. Nothing was written."""

    code = "conflict"


@dataclass(frozen=True, slots=True)
class AgentFile:
    path: str
    kind: str


@dataclass(frozen=True, slots=True)
class EditableFile:
    """An agent's file as text and as form data. `data` is None if the text does not parse.

    For Markdown, `data` holds the frontmatter's keys and `body`.
    """

    path: str
    kind: str
    text: str
    version: str
    data: dict[str, Any] | None
    schema: dict[str, Any]
    problems: tuple[DefinitionProblem, ...]


@dataclass(frozen=True, slots=True)
class MergedFile:
    """An edit combined with the file as it is `saved` now. `version` is None if the file is gone."""

    merged: str
    saved: str
    version: str | None


def list_files(directory: PathLike) -> list[AgentFile]:
    """List the agent's files, except symbolic links, which cannot be edited."""
    folder = Folder.find(directory)
    return [AgentFile(path, kind) for path, kind in folder.files.items() if not _is_linked(folder, path)]


def read_file(directory: PathLike, path: str) -> EditableFile:
    folder = Folder.find(directory)
    kind = _kind_of(folder, path)
    if path not in folder.files:
        raise NotFoundError(f"The agent has no file {path}. List its files to see their names.")
    schema, data = schemas.json_schema(kind), None
    if source := SourceFile.read(folder, path, []):
        data = _form_data(kind, source.parsed) | ({_BODY: source.body} if folder.format == "markdown" else {})
    if folder.format == "markdown":
        body = {"type": "string", "description": "The instructions, in Markdown."}
        schema = schema | {"properties": schema["properties"] | {_BODY: body}}
    report, _ = read(folder)
    problems = tuple(problem for problem in (*report.errors, *report.notices) if problem.file == path)
    return EditableFile(path, kind, folder.text(path), _version(folder, path), data, schema, problems)


def save_file(
    directory: PathLike,
    path: str,
    *,
    text: str | None = None,
    data: dict[str, Any] | None = None,
    version: str | None,
) -> EditableFile:
    """Save a file from `text` or from form `data`, keeping its comments and layout.

    `version` is the version that the editor read, or None to create the file.
    """
    with _save_lock:
        before = Folder.find(directory)
        _check_version(before, path, version)
        old_text = before.text(path) if version else ""
        text = _edited(before, path, old_text, text, data)
        old = before.read(path) if version else b""
        content = old if text == old_text else _encoded_like(old, text)
        if YOURS.strip() in (lines := text.splitlines()):
            line = lines.index(YOURS.strip()) + 1
            raise DefinitionError(
                [problem("workspace.unmerged", "Both edits changed these lines.", path, line)]
            )
        after = replace(before, edits={path: content})
        _check_edit(before, after, SourceFile.read(after, path, []))
        if not version or content != old:
            replace_file(before.root / path, content)
        return read_file(directory, path)


def merge_file(
    directory: PathLike, path: str, base: str, *, text: str | None = None, data: dict[str, Any] | None = None
) -> MergedFile:
    """Combine an edit of `base`, the text that the editor read, with what has been saved since."""
    folder = Folder.find(directory)
    yours = _edited(folder, path, check_text("base", base, MAX_FILE_BYTES), text, data)
    if path not in folder.files:
        return MergedFile(yours, "", None)
    version, saved = _version(folder, path), folder.text(path)
    return MergedFile(merged(base, check_text("text", yours, MAX_FILE_BYTES), saved), saved, version)


def delete_file(directory: PathLike, path: str, *, version: str, served: str | None = None) -> None:
    """Delete a file that the agent can do without. `served` names a topology that must remain."""
    with _save_lock:
        before = Folder.find(directory)
        _check_version(before, path, version)
        after = replace(before, removed=path)
        if not after.files or (after.format == "yaml" and not after.of_kind("workspace")):
            raise InvalidArgumentError(f"There would be no agent without {path}, so it cannot be deleted.")
        report, _ = read(after)
        if served and report.valid and served not in report.topologies:
            raise InvalidArgumentError(
                f"{path} is the topology that is being served, so it cannot be deleted."
            )
        _check_edit(before, after, None)
        with os_errors_as(StoreError, f"delete {path}", "Check its folder's permissions."):
            (before.root / path).unlink()
        if before.files[path] == "markdown-skill":
            with suppress(OSError):  # The skill's folder holds other files.
                (before.root / path).parent.rmdir()


def _check_version(folder: Folder, path: str, version: str | None) -> None:
    _kind_of(folder, path)
    if version != (_version(folder, path) if os.path.lexists(folder.root / path) else None):
        reason = "has changed since it was read" if version else "exists already"
        raise EditConflictError(f"{path} {reason}. Combine your edit with it, or read it again.")


def _check_edit(before: Folder, after: Folder, edited: SourceFile | None) -> None:
    report, definitions = read(after)
    if report.errors:
        raise DefinitionError(report.errors)
    edit_policy.check_files(before, after)
    # A deleted topology is not a renamed one.
    earlier = [
        one for one in read(before)[1] if not after.removed or one.topology in (None, *report.topologies)
    ]
    edit_policy.check_capabilities(earlier, definitions, edited)


def _edited(folder: Folder, path: str, old: str, text: str | None, data: dict[str, Any] | None) -> str:
    kind = _kind_of(folder, path)
    if (text is None) == (data is None):
        raise InvalidArgumentError(f"Give either the text or the data of {path}.")
    return check_text("text", text if data is None else _with_data(folder, kind, old, data))


def _kind_of(folder: Folder, path: str) -> str:
    kind = folder.kind_of(check_text("path", path, MAX_PATH_CHARS))
    if kind is None:
        raise OutsideRootsError(f"{path!r} is not a name that a file of this agent can have.")
    if _is_linked(folder, path):
        raise OutsideRootsError(f"{path} is reached through a link. Edit it on the disk.")
    return kind


def _is_linked(folder: Folder, path: str) -> bool:
    return os.path.realpath(folder.root / path) != str(folder.root / path)


def _version(folder: Folder, path: str) -> str:
    return hashlib.sha256(folder.read(path)).hexdigest()[:16]


def _form_data(kind: str, parsed: syntax.ParsedYaml) -> dict[str, Any]:
    SourceFile("", parsed, "", []).validate(schemas.KINDS[kind])  # Restores strings that look like numbers.
    return parsed.data


def _with_data(folder: Folder, kind: str, text: str, data: dict[str, Any]) -> str:
    patched = partial(patch, read=lambda written: _form_data(kind, syntax.parse(written)))
    if folder.format == "yaml":
        return patched(text, data)
    opening, head, closing = syntax.frontmatter_parts(text)
    has_frontmatter = text.startswith(opening + head + closing)
    head = patched(head, {key: value for key, value in data.items() if key != _BODY})
    body = check_text(_BODY, data.get(_BODY, ""))
    # A body that opens with `---` gets an empty frontmatter, so that it is not mistaken for one.
    if not (has_frontmatter or head or (body != text and body.lstrip().startswith("---"))):
        return body
    return opening + head + (closing.removesuffix("\n") + "\n" if body else closing) + body


def _encoded_like(old: bytes, text: str) -> bytes:
    """Encode `text` as UTF-8, with the byte order mark and the line endings that the file had."""
    mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    lines = _LINE.findall(old.removeprefix(mark))
    endings, usual = dict(lines), lines[0][1] if lines else b"\n"
    content = text.encode().removeprefix(mark)
    return mark + _LINE.sub(lambda line: line[1] + endings.get(line[1], usual), content)
