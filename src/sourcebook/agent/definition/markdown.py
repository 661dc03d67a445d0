"""Markdown agents: SOUL.md, AGENTS.md and each skill's SKILL.md."""

import re

from sourcebook.agent.definition.folder import Folder, is_folder
from sourcebook.agent.definition.guardrails import read_guardrails
from sourcebook.agent.definition.model import FETCH_TOOL, Agent, Definition, ModelChoice, Problem
from sourcebook.agent.definition.problems import problem
from sourcebook.agent.definition.schemas import AgentsFrontmatter, SkillFrontmatter, SoulFrontmatter
from sourcebook.agent.definition.servers import read_servers, searched_folder
from sourcebook.agent.definition.source import Source
from sourcebook.agent.definition.syntax import Parsed

TEMPERATURE = 0.2
_NAME = re.compile(r"^[-*+> \t]{0,8}\*\*Name(?::\*\*|\*\*:)(.*)", re.IGNORECASE | re.MULTILINE)
_AFTER_NAME = re.compile(r"\s[-–—(]|[,;—]")
_MAX_NAME_CHARS = 60


def read_markdown(folder: Folder, problems: list[Problem]) -> Definition:
    parts: dict[str, str] = {}
    name = "Agent"
    if soul := _only(folder, "soul", problems):
        soul.checked(SoulFrontmatter)
        parts[soul.path] = soul.body
        name = _name_in(soul.body) or name
    rules = _only(folder, "agents", problems) or Source("AGENTS.md", Parsed(), "", problems)
    # Its frontmatter may hold a server's secrets, so the model sees only the body.
    parts[rules.path] = rules.body
    topics = []
    for path in folder.of_kind("markdown-skill"):
        parts[path], topic = _skill(folder, path, problems)
        topics.append(topic)

    settings = rules.checked(AgentsFrontmatter) or AgentsFrontmatter()
    servers = read_servers(rules, settings.mcp_servers, folder.root)
    is_named = "web.fetch" in rules.body or any(
        one.role == "web" and one.tools is None for one in servers.values()
    )
    if is_named and not any(server.offers(FETCH_TOOL) for server in servers.values()):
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
        root=Agent(agent_id, prompt=prompt, model=ModelChoice(temperature=TEMPERATURE)),
        servers={key: server for key, server in servers.items() if server.tools != ()},
        guardrails=read_guardrails(settings),
        topics=tuple(filter(None, topics)),
        docs=docs if is_folder(docs) else None,
        collection=settings.collection,
        top_k=settings.top_k,
    )


def _only(folder: Folder, kind: str, problems: list[Problem]) -> Source | None:
    path = folder.single(kind, problems)
    return Source.read(folder, path, problems) if path else None


def _name_in(soul: str) -> str:
    found = _NAME.search(soul)
    return _AFTER_NAME.split(found[1])[0].strip(" \t*_`.")[:_MAX_NAME_CHARS] if found else ""


def _skill(folder: Folder, path: str, problems: list[Problem]) -> tuple[str, str]:
    """Its text and its topics. Other tools let a skill's frontmatter be loose YAML, so that is no error."""
    faults: list[Problem] = []
    source = Source.read(folder, path, faults)
    if source is None and faults[0].code != "workspace.yaml-parse":
        problems += faults
        return "", ""
    if source is None:
        problems.append(problem("markdown.no-topics", faults[0].message, path, faults[0].line))
        return folder.text(path), ""
    spec = source.checked(SkillFrontmatter)
    if spec and not spec.description.strip():
        source.report("markdown.no-topics", "It has no description, so it adds no routing topics.")
    problems += faults
    return folder.text(path), " ".join(spec.description.split()) if spec else ""
