"""Loads or checks the agent in a folder, whichever format it is in."""

from dataclasses import dataclass, replace

from sourcebook.agent.definition.folder import Folder
from sourcebook.agent.definition.markdown import read_markdown
from sourcebook.agent.definition.model import Definition, Format, Problem
from sourcebook.agent.definition.problems import ERRORS, DefinitionError, problem
from sourcebook.agent.definition.workspace import Workspace
from sourcebook.ingest.paths import Target


@dataclass(frozen=True, slots=True)
class Report:
    """What an agent's files hold, and what is wrong with them. Notices do not make them invalid."""

    valid: bool
    format: Format | None = None
    workspace_id: str | None = None
    topologies: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    archetypes: tuple[str, ...] = ()
    errors: tuple[Problem, ...] = ()
    notices: tuple[Problem, ...] = ()


def load(directory: Target, topology: str | None = None) -> Definition:
    """`topology` may be left out where there is only one. Raises `DefinitionError` with every error."""
    folder = Folder.find(directory)
    report, definitions = read(folder)
    if report.errors:
        raise DefinitionError(report.errors)
    matching = [one for one in definitions if topology in (None, one.topology)]
    if len(matching) == 1:
        return replace(matching[0], notices=report.notices)
    said = f"There is no topology `{topology}`." if topology else f"There are {len(matching)} topologies."
    fix = f"Name one of: {', '.join(report.topologies)}." if report.topologies else ""
    if folder.format == "markdown":
        fix = "A Markdown agent has none, so leave the name out."
    raise DefinitionError([problem("topology.not-found", said, str(folder.root), fix=fix)])


def validate(directory: Target) -> Report:
    """Checks every file and topology. It starts no server and calls no model."""
    try:
        return read(Folder.find(directory))[0]
    except DefinitionError as error:
        return Report(valid=False, errors=error.problems)


def read(folder: Folder) -> tuple[Report, list[Definition]]:
    problems = [problem("workspace.ignored-file", "It is not read.", path) for path in folder.ignored]
    if folder.format == "markdown":
        definitions = [read_markdown(folder, problems)]
        skills = tuple(path.split("/")[-2] for path in folder.of_kind("markdown-skill"))
        report = Report(True, "markdown", definitions[0].id, skills=skills)
    else:
        workspace = Workspace(folder, problems)
        definitions = list(workspace.definitions.values())
        report = Report(
            valid=True,
            format="yaml",
            workspace_id=workspace.spec.metadata.id if workspace.spec else None,
            topologies=tuple(sorted(workspace.definitions)),
            skills=tuple(sorted(workspace.skills.valid)),
            archetypes=tuple(sorted(workspace.archetypes.valid)),
        )
    found = sorted(dict.fromkeys(problems), key=lambda one: (one.file, one.line or 0))
    errors = tuple(one for one in found if one.code in ERRORS)
    notices = tuple(one for one in found if one.code not in ERRORS)
    return replace(report, valid=not errors, errors=errors, notices=notices), definitions
