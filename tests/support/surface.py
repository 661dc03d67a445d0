"""The public surface. `python -m support.surface`, run in tests/, records it as it is now.

Each Python name, command, route and tool maps to what it `has` (arguments, their places, flags, fields and
choices) and to the arguments that it `needs`.
"""

import inspect
import json
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import typer
from support.manual import PAGES

import sourcebook
from sourcebook import Sourcebook, client, errors, records
from sourcebook.interfaces.cli import app
from sourcebook.interfaces.http.app import create_app
from sourcebook.interfaces.mcp import toolsets
from sourcebook.interfaces.tenants.host import Host
from sourcebook.settings import Settings

RECORDED = Path(__file__).parent.parent / "release" / "surface.json"
_DOCUMENTED = {
    "sourcebook": sourcebook.__all__,
    "sourcebook.client": client.__all__,
    "sourcebook.errors": [name for name, value in vars(errors).items() if inspect.isclass(value)],
    # The arguments and results of the documented methods.
    "sourcebook.records": (
        *("Answer", "AnswerPart", "AnyOf", "BatchResult", "Chunk", "Claim", "Document", "DocumentPage"),
        *("DocumentSummary", "Gap", "Health", "Hit", "IngestReport", "Job", "LinkedPage", "Location"),
        *("Problem", "PutResult", "Resolution", "SearchResult", "Snapshot", "Stats", "StoredVector"),
        *("UrlPreview", "VectorMatch", "Verdict", "Where"),
    ),
    "sourcebook.settings": ["load_settings"],
    "sourcebook.readers.base": ["ReadOptions", "decode"],
    "sourcebook.text.blocks": ["Block", "Parsed"],
    "sourcebook.agent.runner": ["Runner"],
    "sourcebook.agent.definition": ["load"],
    "sourcebook.vault": ["Vault"],  # Only to be made, and handed to `query_vault`.
    "sourcebook.vault.outputs.saving": ["query_vault"],
}
_SHOWN_ON = {"Sourcebook": "docs/library.md", "Runner": "docs/agents.md", "Vault": "docs/packs.md"}
"""These classes also have members for Sourcebook's own interfaces. Only those on the page are public."""


def current():
    with tempfile.TemporaryDirectory() as store, Sourcebook(store) as book:
        entries = [
            *_python(),
            *_commands("sourcebook", typer.main.get_command(app)),
            *_routes(book),
            *_tools(),
        ]
    return {name: {"has": sorted(set(has)), "needs": sorted(set(needs))} for name, has, needs in entries}


def breaks(old, new):
    """Each change that would stop a program written for `old`."""
    for name, was in old.items():
        if name not in new:
            yield f"{name} is gone"
            continue
        yield from (f"{name} lost {part}" for part in was["has"] if part not in new[name]["has"])
        for part in new[name]["needs"]:
            # A new, optional object may need fields of its own.
            if part not in was["needs"] and part.rpartition(".")[0] in ("", *was["has"]):
                yield f"{name} now needs {part}"


def _python():
    yield "settings", Settings.model_fields, ()
    for name, value in public_names():
        yield from _named(name, value)


def public_names():
    """Each Python name that the manual shows, with what it stands for."""
    for module, names in _DOCUMENTED.items():
        yield from ((f"{module}.{name}", getattr(import_module(module), name)) for name in names)


def _members(kind):
    """Those that Sourcebook defines and the manual shows. What Python adds differs between its versions."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("sourcebook")]
    names = (name for base in ours for name in (*vars(base), *inspect.get_annotations(base)))
    page = _SHOWN_ON.get(kind.__name__)
    shown = (name for name in names if not page or f"`{name}(" in PAGES[page])
    return [name for name in shown if not name.startswith("_")]


def _named(name, value):
    if inspect.isfunction(value):
        yield _signature(name, value)
    elif inspect.isclass(value):
        yield name, _members(value), ()
        if value.__module__ not in (records.__name__, errors.__name__):
            yield from _methods(name, value)
    else:
        yield name, (), ()


def _methods(name, kind):
    for member in ("__init__", *_members(kind)):
        if inspect.isfunction(method := getattr(kind, member, None)):
            yield _signature(f"{name}.{member}", method)


def _signature(name, function):
    listed = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    named = [one for one in listed if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    places = [f"{one.name} at {at}" for at, one in enumerate(named) if one.kind != one.KEYWORD_ONLY]
    return (
        name,
        [*(one.name for one in named), *places],
        [one.name for one in named if one.default is one.empty],
    )


def _commands(name, command):
    options = [one for one in command.params if one.param_type_name == "option"]
    arguments = {
        f"argument {at}": one for at, one in enumerate(p for p in command.params if p not in options)
    }
    flags = {flag: one for one in options for flag in (*one.opts, *one.secondary_opts)}
    yield name, arguments | flags, [key for key, one in (arguments | flags).items() if one.required]
    for word, below in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", below)


def _routes(book):
    host = Host(book, embed=False)
    description = create_app(host).openapi()
    host.close()
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            bodies = operation.get("requestBody", {}).get("content", {}).values()
            replies = (reply for status, reply in operation["responses"].items() if status < "300")
            results = (kind for reply in replies for kind in reply.get("content", {}).values())
            given, got = ({"anyOf": [one.get("schema", {}) for one in side]} for side in (bodies, results))
            for one in operation.get("parameters", ()):
                needs = [one["name"]] if one.get("required") else []
                given["anyOf"].append({"properties": {one["name"]: one["schema"]}, "required": needs})
            yield _call(f"{method.upper()} {path}", description | given, description | got)


def _tools():
    for name in (name for name, module in toolsets.MODULES.items() if find_spec(module)):
        for tool in toolsets.load([name])[0].tools:
            listing = tool.listing
            yield _call(
                f"mcp {name} {tool.name} ({tool.audience})", listing.input_schema, listing.output_schema or {}
            )


def _call(name, given, got):
    arguments = list(_fields(given, given))
    has = [path for path, _ in arguments] + [f"result {path}" for path, _ in _fields(got, got)]
    return name, has, [path for path, needed in arguments if needed]


def _fields(schema, root, path="", within=()):
    """The path of every field and choice of a JSON schema, and whether it is required."""
    if not isinstance(schema, dict) or schema.get("$ref") in within:
        return
    if reference := schema.get("$ref"):
        schema, within = root, (*within, reference)
        for key in reference.split("/")[1:]:
            schema = schema[key]
    yield from ((f"{path}={choice}", False) for choice in schema.get("enum", ()))
    for name, field in schema.get("properties", {}).items():
        below = f"{path}.{name}".lstrip(".")
        yield below, name in schema.get("required", ())
        yield from _fields(field, root, below, within)
    for part in (schema.get("items"), *schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from _fields(part, root, path, within)


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(entry)}" for name, entry in sorted(current().items()))
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
