"""One file of an agent, checked against its schema. Problems are collected, so that all are reported."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from sourcebook.agent.definition import schemas, syntax
from sourcebook.agent.definition.folder import Folder
from sourcebook.agent.definition.model import Problem
from sourcebook.agent.definition.problems import DefinitionError, did_you_mean, problem
from sourcebook.agent.definition.syntax import Keys, Parsed, YamlError

S = TypeVar("S", bound=schemas.Spec)

MAX_FAULTS = 100

_FORMS = {
    schemas.ID_PATTERN: "Use lower-case letters, digits and hyphens, and start with a letter.",
    schemas.VERSION_PATTERN: "Write three numbers, such as 1.0.0.",
    "string_type": "Write text, in quotes if it could be read as something else.",
    "list_type": "Write a list, such as [one, two].",
}


@dataclass(frozen=True)
class Source:
    """`body` is the Markdown after the frontmatter. `problems` is shared by all the files of an agent."""

    path: str
    parsed: Parsed
    body: str
    problems: list[Problem]

    @classmethod
    def read(cls, folder: Folder, path: str, problems: list[Problem]) -> "Source | None":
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
        self.problems.append(problem(code, message, self.path, self.parsed.line_of(keys), fix))

    def report_no_effect(self, keys: Keys, value: str = "") -> None:
        self.report("key.no-effect", f"`{_dotted(keys)}{value and f': {value}'}` has no effect.", keys)

    def refers(self, code: str, noun: str, name: str, known: Iterable[str], keys: Keys) -> None:
        """Reports `name` unless it is known."""
        if name not in known:
            self.report(code, f"There is no {noun} `{name}`.", keys, did_you_mean(name, known))

    def checked(self, schema: type[S]) -> S | None:
        try:
            spec = self._validated(schema)
        except ValidationError as error:
            for fault in error.errors()[:MAX_FAULTS]:
                self._report_fault(fault, schema)
            return None
        for keys in _inert(spec):
            self.report_no_effect(keys)
        return spec

    def _validated(self, schema: type[S]) -> S:
        try:
            return schema.model_validate(self.parsed.data)
        except ValidationError as error:
            for fault in error.errors():
                if fault["type"] == "string_type":
                    self.parsed.take_as_written(_keys_of(fault))
        return schema.model_validate(self.parsed.data)

    def _report_fault(self, fault: ErrorDetails, schema: type[S]) -> None:
        keys, kind = _keys_of(fault), fault["type"]
        if kind in ("missing", "union_tag_not_found"):
            missing = keys if kind == "missing" else (*keys, "type")
            self.report("schema.missing-key", f"`{_dotted(missing)}` is required.", keys)
        elif kind == "extra_forbidden":
            fix = did_you_mean(str(keys[-1]), _key_names(schema) - {keys[-1]})
            self.report("schema.unknown-key", f"`{_dotted(keys)}` is not a known key.", keys, fix)
        else:
            said = "it must hold lines of `key: value`" if kind == "model_type" else fault["msg"]
            said = said.removeprefix("Value error, ").rstrip(".")
            fix = _FORMS.get(fault.get("ctx", {}).get("pattern", kind), "")
            self.report("schema.invalid-value", f"`{_dotted(keys)}` is wrong: {said}.", keys, fix)


def _keys_of(fault: ErrorDetails) -> Keys:
    keys = fault["loc"]
    # After `implementation` comes the name of its type, which is no key.
    return keys[:1] + keys[2:] if keys[:1] == ("implementation",) else keys


def _dotted(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key[:80]}" for key in keys).removeprefix(".")


@cache
def _key_names(schema: type[schemas.Spec]) -> set[str]:
    whole = schema.model_json_schema()
    return {name for part in (whole, *whole.get("$defs", {}).values()) for name in part["properties"]}


def _inert(value: object, keys: Keys = ()) -> Iterator[Keys]:
    """The keys that were given and that nothing acts on."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _inert(item, (*keys, index))
    elif isinstance(value, BaseModel):
        fields = type(value).model_fields
        for name, item in value:
            if name not in fields or (fields[name].description == schemas.NO_EFFECT and item is not None):
                yield (*keys, name)
            else:
                yield from _inert(item, (*keys, name))
