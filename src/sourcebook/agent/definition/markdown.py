"""Reads a Markdown agent from SOUL.md, AGENTS.md and each skill's SKILL.md."""

import re

from sourcebook.agent.definition.folder import Folder, is_folder
from sourcebook.agent.definition.guardrails import read_guardrails
from sourcebook.agent.definition.model import (
    FETCH_TOOL,
    AgentNode,
    Definition,
    DefinitionProblem,
    ModelChoice,
)
from sourcebook.agent.definition.problems import problem
from sourcebook.agent.definition.schemas import AgentsFrontmatter, SkillFrontmatter, SoulFrontmatter
from sourcebook.agent.definition.servers import read_servers, searched_folder
from sourcebook.agent.definition.source_file import SourceFile
from sourcebook.agent.definition.syntax import ParsedYaml

TEMPERATURE = 0.2
_NAME = re.compile(r"^[-*+> \t]{0,8}\*\*Name(?::\*\*|\*\*:)(.*)", re.IGNORECASE | re.MULTILINE)
_AFTER_NAME = re.compile(r"\s[-–—(]|[,;—]")
_MAX_NAME_CHARS = 60


def read_markdown(folder: Folder, problems: list[DefinitionProblem]) -> Definition:
    parts: dict[str, str] = {}
    name = "Agent"
    if soul := _read_single(folder, "soul", problems):
        soul.validate(SoulFrontmatter)
        parts[soul.path] = soul.body
        name = _name_in(soul.body) or name
    rules = _read_single(folder, "agents", problems) or SourceFile("AGENTS.md", ParsedYaml(), "", problems)
    # Its frontmatter may hold a server's secrets, so the model sees only the body.
    parts[rules.path] = rules.body
    topics = []
    for path in folder.of_kind("markdown-skill"):
        parts[path], topic = _read_skill(folder, path, problems)
        topics.append(topic)

    settings = rules.validate(AgentsFrontmatter) or AgentsFrontmatter()
    servers = read_servers(rules, settings.mcp_servers, folder.root)
    wants_fetch = "web.fetch" in rules.body or any(
        server.role == "web" and server.tools is None for server in servers.values()
    )
    if wants_fetch and not any(server.offers(FETCH_TOOL) for server in servers.values()):
        problems.append(problem("markdown.tool-off", "`web.fetch` is off.", rules.path))
    docs = searched_folder(servers) or folder.root / "docs"
    if not is_folder(docs):
        problems.append(problem("docs.missing", "There is no such folder, so the store is searched.", "docs"))
    prompt = "\n\n".join(
        f"===== {path} =====\n{text.strip()}" for path, text in parts.items() if text.strip()
    )
    agent_id = re.sub(r"\W+", "-", name.lower()).strip("-") or "agent"
    return Definition(
        format="markdown",
        directory=folder.root,
        id=agent_id,
        name=name,
        root=AgentNode(agent_id, prompt=prompt, model=ModelChoice(temperature=TEMPERATURE)),
        servers={key: server for key, server in servers.items() if server.tools != ()},
        guardrails=read_guardrails(settings),
        topics=tuple(filter(None, topics)),
        docs=docs if is_folder(docs) else None,
        collection=settings.collection,
        top_k=settings.top_k,
    )


def _read_single(folder: Folder, kind: str, problems: list[DefinitionProblem]) -> SourceFile | None:
    path = folder.single(kind, problems)
    return SourceFile.read(folder, path, problems) if path else None


def _name_in(soul: str) -> str:
    found = _NAME.search(soul)
    return _AFTER_NAME.split(found[1])[0].strip(" \t*_`.")[:_MAX_NAME_CHARS] if found else ""


def _read_skill(folder: Folder, path: str, problems: list[DefinitionProblem]) -> tuple[str, str]:
    """Return a skill's text and topics. Invalid frontmatter is only a notice, as other tools accept it."""
    skill_problems: list[DefinitionProblem] = []
    source = SourceFile.read(folder, path, skill_problems)
    if source is None and skill_problems[0].code != "workspace.yaml-parse":
        problems += skill_problems
        return "", ""
    if source is None:
        problems.append(
            problem("markdown.no-topics", skill_problems[0].message, path, skill_problems[0].line)
        )
        return folder.text(path), ""
    spec = source.validate(SkillFrontmatter)
    if spec and not spec.description.strip():
        source.report("markdown.no-topics", "It has no description, so it adds no routing topics.")
    problems += skill_problems
    return folder.text(path), " ".join(spec.description.split()) if spec else ""
