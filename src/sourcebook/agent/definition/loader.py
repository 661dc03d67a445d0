"""Loads or validates the agent in a folder, in either format."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sourcebook.agent.definition.folder import Folder
from sourcebook.agent.definition.markdown import read_markdown
from sourcebook.agent.definition.model import Definition, DefinitionProblem, Format
from sourcebook.agent.definition.problems import ERRORS, DefinitionError, problem
from sourcebook.agent.definition.workspace import WorkspaceReader
from sourcebook.ingest.paths import PathLike


@dataclass(frozen=True, slots=True)
class ValidationReport:
    """What an agent's files hold and what is wrong with them. Notices do not make them invalid."""

    valid: bool
    format: Format | None = None
    workspace_id: str | None = None
    topologies: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    archetypes: tuple[str, ...] = ()
    errors: tuple[DefinitionProblem, ...] = ()
    notices: tuple[DefinitionProblem, ...] = ()


def load(directory: PathLike, topology: str | None = None) -> Definition:
    """Load the agent in a folder, ready to be passed to `Runner`.

    Args:
        directory: The folder of a Markdown agent or of a YAML workspace.
        topology: The name of the workspace's topology to run. It may be omitted if there is only one.

    Raises:
        DefinitionError: If the files are invalid or the topology is unknown. It lists every error.
    """
    folder = Folder.find(directory)
    # Taken first, so that a file that changes while it is read is noticed later.
    version = ""
    with suppress(DefinitionError):  # Reading reports the same, along with every other error.
        version = folder.version
    report, definitions = read(folder)
    if report.errors:
        raise DefinitionError(report.errors)
    matching = [definition for definition in definitions if topology in (None, definition.topology)]
    if len(matching) == 1:
        return replace(matching[0], notices=report.notices, version=version)
    message = f"There is no topology `{topology}`." if topology else f"There are {len(matching)} topologies."
    fix = f"Name one of: {', '.join(report.topologies)}." if report.topologies else ""
    if folder.format == "markdown":
        fix = "A Markdown agent has none, so leave the name out."
    raise DefinitionError([problem("topology.not-found", message, str(folder.root), fix=fix)])


def current(definition: Definition) -> Definition:
    """Return the definition as its files are now: the same object, unless they have changed."""
    if not definition.version or Folder.find(definition.directory).version == definition.version:
        return definition
    return load(definition.directory, definition.topology)


def validate(directory: PathLike) -> ValidationReport:
    """Check every file and topology, without starting a server or calling a model."""
    try:
        return read(Folder.find(directory))[0]
    except DefinitionError as error:
        return ValidationReport(valid=False, errors=error.problems)


def read(folder: Folder) -> tuple[ValidationReport, list[Definition]]:
    """Return the validation report, and a definition for each topology."""
    problems = [problem("workspace.ignored-file", "It is not read.", path) for path in folder.ignored]
    if folder.format == "markdown":
        definitions = [read_markdown(folder, problems)]
        skills = tuple(path.split("/")[-2] for path in folder.of_kind("markdown-skill"))
        report = ValidationReport(True, "markdown", definitions[0].id, skills=skills)
    else:
        workspace = WorkspaceReader(folder, problems)
        definitions = list(workspace.definitions.values())
        report = ValidationReport(
            valid=True,
            format="yaml",
            workspace_id=workspace.spec.metadata.id if workspace.spec else None,
            topologies=tuple(sorted(workspace.definitions)),
            skills=tuple(sorted(workspace.skills.valid)),
            archetypes=tuple(sorted(workspace.archetypes.valid)),
        )
    found = sorted(dict.fromkeys(problems), key=lambda issue: (issue.file, issue.line or 0))
    errors = tuple(issue for issue in found if issue.code in ERRORS)
    notices = tuple(issue for issue in found if issue.code not in ERRORS)
    return replace(report, valid=not errors, errors=errors, notices=notices), definitions
