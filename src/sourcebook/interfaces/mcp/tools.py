"""How a tool is declared: a typed function, whose signature and docstring are its schema and description."""

import inspect
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

from mcp import types
from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import from_json, to_json, to_jsonable_python

from sourcebook.errors import InvalidArgumentError, SourcebookError
from sourcebook.interfaces.mcp.caller import Call, Caller

Effect = Literal["reads", "adds", "destroys"]
Audience = Literal["all", "local", "remote"]
ContentBlocks = list[types.ContentBlock]
Function = TypeVar("Function", bound=Callable[..., Any])

_SURROGATE = re.compile("[\ud800-\udfff]")
# Models often send a version such as 2.1 as a number.
_ARGUMENTS = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


def _from_json(value: object) -> object:
    return from_json(value) if isinstance(value, str) and value.lstrip().startswith(("{", "[")) else value


OR_ITS_JSON = BeforeValidator(_from_json)
"""For an object or list argument, which some clients send as a string of JSON."""


def text_block(text: str) -> types.TextContent:
    """Wrap text, replacing the surrogates of a non-UTF-8 file name, which would crash the SDK's writer."""
    return types.TextContent(type="text", text=_SURROGATE.sub("\ufffd", text))


def compact_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def json_block(value: Any) -> types.TextContent:
    return text_block(compact_json(value))


def structured(value: Any) -> types.CallToolResult:
    """Return the value both as structured content and as JSON text, for clients that read only text."""
    block = json_block(to_jsonable_python(value))
    return types.CallToolResult(content=[block], structured_content=json.loads(block.text))


def compact(value: dict[str, Any]) -> types.CallToolResult:
    """Return the value only as JSON text, without spaces. Such a tool has no output schema."""
    return types.CallToolResult(content=[json_block(value)])


def indented(value: BaseModel | Sequence[BaseModel] | dict[str, Any]) -> types.CallToolResult:
    """Return the value only as JSON text, so it may be a bare array. Such a tool has no output schema."""
    return types.CallToolResult(content=[text_block(indented_json(value))])


def indented_json(value: object) -> str:
    """Write JSON without a record's fields that are None."""
    return to_json(value, indent=2, exclude_none=True).decode()


def tool_error(error: SourcebookError) -> types.CallToolResult:
    return types.CallToolResult(content=[text_block(str(error))], is_error=True)


class _Untitled(GenerateJsonSchema):
    """Leaves out the titles that repeat a field's name, since they only fill the model's context."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@dataclass(frozen=True)
class RegisteredTool:
    """`function` takes a `Call`, then the arguments. It returns text, content blocks or typed JSON."""

    function: Callable[..., Any]
    name: str
    effect: Effect
    audience: Audience
    open_world: bool
    present: Callable[[Any], types.CallToolResult]
    fail: Callable[[SourcebookError], types.CallToolResult]
    spelling: Callable[[str], str] | None
    in_words: Callable[[Any], str] | None
    """Writes the result for a model to read. It takes the place of the JSON text of `structured`."""
    is_text_only: bool = False

    @cached_property
    def text_only(self) -> "RegisteredTool":
        """The same tool without structured content, which some clients would give the model instead."""
        return replace(self, is_text_only=True) if self.in_words else self

    def is_offered_to(self, caller: Caller) -> bool:
        allowed = self.effect == "reads" or not caller.read_only
        return allowed and self.audience in ("all", "local" if caller.local else "remote")

    @cached_property
    def listing(self) -> types.Tool:
        output = None
        is_typed = self._returns not in (str, ContentBlocks) and self.present not in (indented, compact)
        if is_typed and not self.is_text_only:
            output = TypeAdapter(self._returns).json_schema(mode="serialization", schema_generator=_Untitled)
        return types.Tool(
            name=self.name,
            description=" ".join((self.function.__doc__ or "").split()),
            input_schema=self._arguments.model_json_schema(schema_generator=_Untitled),
            output_schema=output,
            annotations=types.ToolAnnotations(
                read_only_hint=self.effect == "reads",
                destructive_hint=self.effect == "destroys",
                open_world_hint=self.open_world,
            ),
        )

    def run(self, call: Call, arguments: dict[str, Any]) -> types.CallToolResult:
        try:
            result = self.function(call, **self._checked(arguments))
        except SourcebookError as error:
            return self.fail(error)
        if self._returns is str:
            return types.CallToolResult(content=[text_block(result)])
        if self._returns == ContentBlocks:
            return types.CallToolResult(content=result)
        if self.in_words and self.is_text_only:
            return types.CallToolResult(content=[text_block(self.in_words(result))])
        presented = self.present(result)
        if self.in_words and self.present is structured:
            presented.content = [text_block(self.in_words(result))]
        return presented

    @cached_property
    def _returns(self) -> Any:
        return inspect.signature(self.function).return_annotation

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        _, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            one.name: (one.annotation, ... if one.default is one.empty else one.default) for one in parameters
        }
        config: ConfigDict = {**_ARGUMENTS, "alias_generator": self.spelling}
        return create_model(self.name, __config__=config, **fields)

    def _checked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        fields = [one.alias or name for name, one in self._arguments.model_fields.items()]
        # Models write null for an optional argument that they mean to leave out.
        given = {name: value for name, value in arguments.items() if value is not None or name not in fields}
        try:
            return dict(self._arguments.model_validate(given))
        except ValidationError as error:
            faults = "; ".join(
                f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:5]
            )
            raise InvalidArgumentError(
                f"Wrong arguments ({faults}). {self.name} takes: {', '.join(fields) or 'none'}."
            ) from error


@dataclass(frozen=True)
class Resource:
    """For the local operator only. One that has `names` is a template, and `read` takes a name as well."""

    uri: str
    """For a template: the part before the name."""
    mime_type: str
    description: str
    read: Callable[..., str]
    names: Callable[[Call], list[str]] | None = None


@dataclass
class ToolSet:
    """Tools that are switched on together, with the rules that the server's instructions give for them."""

    rules: str
    fail: Callable[[SourcebookError], types.CallToolResult] = tool_error
    spelling: Callable[[str], str] | None = None
    """Turns a parameter's name into the one that callers use."""
    tools: list[RegisteredTool] = field(default_factory=list)
    resources: list[Resource] = field(default_factory=list)

    def tool(
        self,
        effect: Effect,
        audience: Audience = "all",
        *,
        name: str | None = None,
        open_world: bool = False,
        present: Callable[[Any], types.CallToolResult] = structured,
        in_words: Callable[[Any], str] | None = None,
    ) -> Callable[[Function], Function]:
        """Return a decorator that registers a tool. One that takes a path needs the audience `local`."""

        def register(function: Function) -> Function:
            called = name or function.__name__
            self.tools.append(
                RegisteredTool(
                    function,
                    called,
                    effect,
                    audience,
                    open_world,
                    present,
                    self.fail,
                    self.spelling,
                    in_words,
                )
            )
            return function

        return register
