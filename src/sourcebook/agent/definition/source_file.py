"""Validates one file of an agent against its schema, collecting every problem instead of raising."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from sourcebook.agent.definition import schemas, syntax
from sourcebook.agent.definition.folder import Folder
from sourcebook.agent.definition.model import DefinitionProblem
from sourcebook.agent.definition.problems import DefinitionError, did_you_mean, problem
from sourcebook.agent.definition.syntax import Keys, ParsedYaml, YamlError

S = TypeVar("S", bound=schemas.Spec)

MAX_ERRORS = 100

_HINTS = {
    schemas.ID_PATTERN: "Use lower-case letters, digits and hyphens, and start with a letter.",
    schemas.VERSION_PATTERN: "Write three numbers, such as 1.0.0.",
    "string_type": "Write text, in quotes if it could be read as something else.",
    "list_type": "Write a list, such as [one, two].",
}


@dataclass(frozen=True)
class SourceFile:
    """A parsed file. `body` is the Markdown after the frontmatter; `problems` is shared by all the files."""

    path: str
    parsed: ParsedYaml
    body: str
    problems: list[DefinitionProblem]

    @classmethod
    def read(cls, folder: Folder, path: str, problems: list[DefinitionProblem]) -> "SourceFile | None":
        try:
            text = folder.text(path)
            head, body = syntax.split_frontmatter(text) if folder.format == "markdown" else (text, "")
            return cls(path, syntax.parse(head), body, problems)
        except DefinitionError as error:
            problems += error.problems
        except YamlError as error:
            problems.append(problem(error.code, str(error), path, error.line))
        return None

    def report(self, code: str, message: str, keys: Keys = (), fix: str = "") -> None:
        found = problem(code, message, self.path, self.parsed.line_of(keys), fix)
        self.problems.append(replace(found, keys=tuple(keys)))

    def report_no_effect(self, keys: Keys, value: str = "") -> None:
        self.report("key.no-effect", f"`{_dotted(keys)}{value and f': {value}'}` has no effect.", keys)

    def check_reference(self, code: str, noun: str, name: str, known: Iterable[str], keys: Keys) -> None:
        """Report an unknown reference if `name` is not among the `known` names."""
        if name not in known:
            self.report(code, f"There is no {noun} `{name}`.", keys, did_you_mean(name, known))

    def validate(self, schema: type[S]) -> S | None:
        """Return the file's data as `schema`, or report its errors and return None."""
        try:
            spec = self._validated(schema)
        except ValidationError as error:
            for detail in error.errors()[:MAX_ERRORS]:
                self._report_error(detail, schema)
            return None
        for keys in _ignored_keys(spec):
            self.report_no_effect(keys)
        return spec

    def _validated(self, schema: type[S]) -> S:
        try:
            return schema.model_validate(self.parsed.data)
        except ValidationError as error:
            for detail in error.errors():
                if detail["type"] == "string_type":
                    self.parsed.restore_string(_keys_of(detail))
        return schema.model_validate(self.parsed.data)

    def _report_error(self, detail: ErrorDetails, schema: type[S]) -> None:
        keys, kind = _keys_of(detail), detail["type"]
        if kind in ("missing", "union_tag_not_found"):
            missing = keys if kind == "missing" else (*keys, "type")
            self.report("schema.missing-key", f"`{_dotted(missing)}` is required.", keys)
        elif kind == "extra_forbidden":
            fix = did_you_mean(str(keys[-1]), _key_names(schema) - {keys[-1]})
            self.report("schema.unknown-key", f"`{_dotted(keys)}` is not a known key.", keys, fix)
        else:
            reason = "it must hold lines of `key: value`" if kind == "model_type" else detail["msg"]
            reason = reason.removeprefix("Value error, ").rstrip(".")
            fix = _HINTS.get(detail.get("ctx", {}).get("pattern", kind), "")
            self.report("schema.invalid-value", f"`{_dotted(keys)}` is wrong: {reason}.", keys, fix)


def _keys_of(detail: ErrorDetails) -> Keys:
    keys = detail["loc"]
    # Pydantic puts the union's tag after `implementation`, and that is not a key in the file.
    return keys[:1] + keys[2:] if keys[:1] == ("implementation",) else keys


def _dotted(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key[:80]}" for key in keys).removeprefix(".")


@cache
def _key_names(schema: type[schemas.Spec]) -> set[str]:
    whole = schema.model_json_schema()
    return {name for part in (whole, *whole.get("$defs", {}).values()) for name in part["properties"]}


def _ignored_keys(value: object, keys: Keys = ()) -> Iterator[Keys]:
    """Yield the keys that are set in the file but have no effect."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _ignored_keys(item, (*keys, index))
    elif isinstance(value, BaseModel):
        fields = type(value).model_fields
        for name, item in value:
            if name not in fields or (fields[name].description == schemas.NO_EFFECT and item is not None):
                yield (*keys, name)
            else:
                yield from _ignored_keys(item, (*keys, name))
