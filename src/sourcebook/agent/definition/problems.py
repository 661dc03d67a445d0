"""The codes of everything that can be wrong with an agent's files, each with its meaning and usual fix."""

import difflib
from collections.abc import Iterable

from sourcebook.agent.definition.model import DefinitionProblem
from sourcebook.errors import SourcebookError

_RENAME = "Rename one of them."
_ADD_SKILL = "Correct the id, or add the skill under skills/."

ERRORS = {
    "workspace.not-found": ("The folder does not exist.", "Check the path, or run `sourcebook init`."),
    "workspace.missing-workspace-yaml": (
        "The folder holds neither a workspace.yaml nor a Markdown agent.",
        "Name the folder that holds workspace.yaml or agent/, or run `sourcebook init`.",
    ),
    "workspace.unreadable": ("A file cannot be read as text.", "Make it a readable UTF-8 file."),
    "workspace.too-large": ("A file is past a limit on size or nesting.", "Shorten, flatten or split it."),
    "workspace.yaml-parse": (
        "A file, or its frontmatter, is not valid YAML.",
        "Indent with spaces, and put quotes around text that holds a colon or starts with a symbol.",
    ),
    "workspace.kind-mismatch": ("`kind` does not suit the file's folder.", "Change it, or move the file."),
    "workspace.deep-nesting": ("A file is over one folder deep in its kind's folder.", "Move it up."),
    "workspace.duplicate-file": ("One file is there under two spellings.", "Keep one of them."),
    "workspace.unmerged": (
        "Two versions of some lines stand between `<<<<<<<` and `>>>>>>>`.",
        "Keep the lines that you want, and remove the three marker lines.",
    ),
    "schema.unknown-key": ("A key is not part of the format.", "Remove it."),
    "schema.missing-key": ("A required key is absent.", "Add it."),
    "schema.invalid-value": ("A value has the wrong type or form.", "Correct the value."),
    "archetype.duplicate-id": ("Two archetypes have one id.", _RENAME),
    "archetype.unknown-skill": ("An archetype names a skill that does not exist.", _ADD_SKILL),
    "skill.duplicate-id": ("Two skills have one id.", _RENAME),
    "skill.unknown-server": (
        "A skill names a server that does not exist.",
        "Correct the id, or add the server to `mcp_servers` in workspace.yaml.",
    ),
    "skill.unknown-skill": ("A composed skill names a part that does not exist.", _ADD_SKILL),
    "skill.composition-cycle": ("Composed skills contain each other.", "Remove one from `composes`."),
    "skill.missing-reasoning": (
        "A decision skill does not declare `outputs.properties.reasoning`.",
        "Add `outputs: {type: object, properties: {reasoning: {type: string}}}`.",
    ),
    "server.duplicate-id": ("Two servers have one id.", _RENAME),
    "topology.duplicate-id": ("Two topologies have one name.", _RENAME),
    "topology.not-found": ("The topology to run is not known.", "Add one under topologies/."),
    "agent.duplicate-id": ("Two agents of a topology have one id.", _RENAME),
    "agent.unknown-archetype": (
        "An agent names an archetype that does not exist.",
        "Correct the id, or add the archetype under archetypes/.",
    ),
    "agent.unknown-skill": ("An agent names a skill that does not exist.", _ADD_SKILL),
    "agent.wrong-role": (
        "The top agent is not a `root`, or another agent is.",
        "Give the top agent the role `root`, and the others `leader` or `worker`.",
    ),
    "agent.unknown-dependency": (
        "`depends_on` names something other than a sibling.",
        "Name another child of the same parent.",
    ),
    "agent.dependency-cycle": ("Agents wait for each other.", "Remove one from `depends_on`."),
    "binding.unknown-skill": ("A binding names a skill that does not exist.", _ADD_SKILL),
    "binding.not-a-decision": (
        "A binding names a skill that gives no verdict.",
        "Bind a skill whose `category` is `decision`.",
    ),
}
NOTICES = {
    "key.no-effect": ("A key or value is legal, and Sourcebook does not act on it.", "It can be removed."),
    "workspace.ignored-file": (
        "A file looks like part of an agent, and is not read.",
        "Skills go in skills/NAME/SKILL.md for a Markdown agent, and in skills/NAME.yaml for a workspace.",
    ),
    "workspace.no-topology": ("A workspace has nothing to run.", "Add a topology under topologies/."),
    "binding.inactive": (
        "A memory binding has no memory server.",
        "Give a server `role: memory`, or remove the binding.",
    ),
    "binding.unknown-agent": ("A binding's scope names no known agent.", "Correct `scope`."),
    "server.translated": (
        "Sourcebook's own search stands in for a search script.",
        "To run the script itself, give the server a `role`.",
    ),
    "server.unset-variable": ("A `${VAR}` is not set, so it is empty.", "Set it before the run."),
    "docs.missing": ("The documents folder does not exist.", "Create it and put the documents in it."),
    "markdown.no-topics": (
        "A SKILL.md has no readable description, so it adds no routing topics.",
        "Start it with frontmatter that gives `name` and a quoted `description`.",
    ),
    "markdown.tool-off": (
        "AGENTS.md names `web.fetch` or a web server, and fetching is off.",
        "To turn it on, list a server with `tools: [fetch]` under `mcp_servers` in the frontmatter.",
    ),
}
CODES = ERRORS | NOTICES


class DefinitionError(SourcebookError):
    """An agent's files cannot be used. `problems` holds every error that was found."""

    code = "invalid_definition"

    def __init__(self, problems: Iterable[DefinitionProblem]) -> None:
        self.problems = tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def problem(code: str, message: str, file: str, line: int | None = None, fix: str = "") -> DefinitionProblem:
    return DefinitionProblem(code, message, file, line, fix or CODES[code][1])


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a suggestion that names the closest choice, or "" if none is close."""
    close = difflib.get_close_matches(word.lower(), list(choices), n=1)
    return f"Did you mean `{close[0]}`?" if close else ""
