"""Tools for a model that writes agents' files. They know Sourcebook's own manual, and change nothing."""

import json
from dataclasses import asdict
from typing import Annotated, Any, Literal

from pydantic import Field

from sourcebook.agent.definition import reference, schemas, validate
from sourcebook.agent.definition.problems import CODES, did_you_mean
from sourcebook.errors import OutsideRootsError
from sourcebook.ingest.file_bytes import read_file
from sourcebook.interfaces.mcp.caller import Call
from sourcebook.interfaces.mcp.size_limits import MAX_RESULT_BYTES, clipped
from sourcebook.interfaces.mcp.tools import ToolSet, structured
from sourcebook.readers.base import ReadOptions, decode
from sourcebook.text.limits import LIMITS

_RULES = """\
- The authoring tools describe Sourcebook itself. They do not search the user's documents.
- Before you write an agent's file, read the page `agent-files` and the file's schema. Afterwards call \
`validate_workspace`, fix each error, and tell the user of each notice."""

TOOLS = ToolSet(_RULES, lambda error: structured({"error": str(error)}))


@TOOLS.tool("reads")
def search_docs(
    _: Call,
    query: Annotated[str, Field(max_length=LIMITS["query_chars"])],
    max_results: Annotated[int, Field(ge=1)] = 5,
    domain: Literal["", reference.Domain] = "",
    min_score: float = 0,
) -> str:
    """Search Sourcebook's manual, schemas and error codes by keyword. Returns a JSON array, best first."""
    hits = [
        {
            "file": section.file,
            "heading": section.heading,
            "snippet": reference.snippet(section, query),
            "score": str(points),
            "domain": section.domain,
        }
        for section, score in reference.search(query, domain or None)[:max_results]
        if (points := max(1, round(score))) >= min_score
    ]
    return json.dumps(hits, ensure_ascii=False)


@TOOLS.tool("reads")
def list_schemas(_: Call) -> str:
    """List the kinds of file that have a schema, as a JSON array."""
    return json.dumps(sorted(schemas.KINDS))


@TOOLS.tool("reads")
def get_schema(_: Call, artifact_type: str) -> dict[str, Any]:
    """Get the JSON Schema of one kind of file, or of its frontmatter."""
    return reference.schema(artifact_type.strip().lower())


@TOOLS.tool("reads")
def get_design_note(_: Call, slug: str) -> dict[str, Any]:
    """Read a whole page of the manual, such as `agent-files` or `architecture`."""
    title, content = reference.page(slug.strip().lower().removeprefix("docs/").removesuffix(".md"))
    return {"frontmatter": {"title": title}, "content": content}


@TOOLS.tool("reads")
def list_reference_skills(_: Call) -> str:
    """List the skills that `sourcebook init --format yaml` writes, as a JSON array."""
    return json.dumps(
        [
            skill.metadata.model_dump()
            | {"category": skill.category}
            | {key: getattr(skill.implementation, key, "") for key in ("server", "tool")}
            for skill in reference.skills()
        ]
    )


@TOOLS.tool("reads", "local")
def validate_workspace(call: Call, path: str) -> dict[str, Any]:
    """Check the YAML workspace or Markdown agent in a folder. Each error has a code, file, line and fix."""
    return asdict(validate(call.roots.confine(path)))


@TOOLS.tool("reads")
def get_error_reference(_: Call, code: str) -> dict[str, Any]:
    """Explain a code that `validate_workspace` gave, and how to fix it."""
    unknown = (
        "Sourcebook has no such code.",
        did_you_mean(code, CODES) or "Follow the error's `suggestion`.",
    )
    description, fix = CODES.get(code.strip().lower(), unknown)
    return {"code": code, "description": description, "fix": fix}


@TOOLS.tool("reads", "local")
def read_workspace_file(call: Call, workspace: str, file_path: str) -> dict[str, Any]:
    """Read a text file of a workspace. `file_path` is relative to the workspace's folder."""
    folder = call.roots.confine(workspace)
    file = call.roots.locate(str(folder / file_path))
    if not file.is_relative_to(folder):
        raise OutsideRootsError(f"{file_path} is outside the workspace.")
    text = decode(read_file(file, call.settings), ReadOptions.of(call.settings))
    return {"path": file_path, "content": clipped(text, MAX_RESULT_BYTES)}
