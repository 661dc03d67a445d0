import json
import shutil
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from support import tool_servers
from support.chat import chat  # noqa: F401

from sourcebook import Sourcebook
from sourcebook.agent.definition import load
from sourcebook.agent.runner import Runner
from sourcebook.settings import load_settings

EXAMPLES = Path(__file__).parents[3] / "examples"
PROVENANCE = {"authored_by": "human", "version": "1.0.0"}


@pytest.fixture(autouse=True)
def _no_outside_models(monkeypatch):
    for name in ("OLLAMA_BASE_URL", "LLM_MODEL", "SWARMKIT_MODEL", "OPENROUTER_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def examples():
    return EXAMPLES


@pytest.fixture(scope="session")
def runbooks(tmp_path_factory):
    """One store with the support agent's documents, so that they are embedded once."""
    with Sourcebook(tmp_path_factory.mktemp("runbooks")) as book:
        book.add(EXAMPLES / "support-agent" / "docs")
        yield book


@pytest.fixture(scope="session")
def _servers():
    calls = []
    with ExitStack() as stack:
        makers = (tool_servers.memory, tool_servers.live, tool_servers.web)
        yield (
            calls,
            {make.__name__: stack.enter_context(tool_servers.serving(make(calls))) for make in makers},
        )


@pytest.fixture
def calls(_servers):
    """What the memory, live and web servers were asked to do in this test."""
    _servers[0].clear()
    return _servers[0]


@pytest.fixture
def server(_servers):
    """The declaration of one of those servers."""
    return lambda name, **more: {
        "id": name,
        "transport": "http",
        "endpoint": _servers[1][name],
        "role": name,
        **more,
    }


@pytest.fixture
def model(chat):  # noqa: F811
    """Scripts the chat server by kind of request. Returns the settings that name it.

    `write` is the replies to requests for an answer, in turn. Each key of `by_prompt` is a piece of a
    system prompt, and has its own replies.
    """

    def script(*write, route="documents", **by_prompt):
        queues = {"Choose where": [route], "Write one other query": ["no idea"]}
        queues |= {key.replace("_", " "): list(replies) for key, replies in by_prompt.items()}
        queues[""] = list(write)

        def reply(request):
            queue = next(queue for key, queue in queues.items() if key in request["messages"][0]["content"])
            said = queue.pop(0) if len(queue) > 1 else queue[0]
            return said(request) if callable(said) else said

        chat.script = [reply]
        return {"chat_url": chat.url, "chat_model": "scripted"}

    return script


@pytest.fixture
def start(runbooks):
    """A runner for the agent in a folder, on the shared store unless another is given."""
    with ExitStack() as stack:

        def started(folder, book=runbooks, **settings):
            handle = book.with_services(replace(book.services, settings=load_settings(**settings)))
            return stack.enter_context(Runner(load(folder), handle))

        yield started


@pytest.fixture
def support(tmp_path, start):
    """The support agent with other frontmatter. Without a docs folder, it searches the store."""

    def started(frontmatter=None, **settings):
        shutil.copytree(EXAMPLES / "support-agent" / "agent", tmp_path / "agent", dirs_exist_ok=True)
        (tmp_path / "agent" / "AGENTS.md").write_text(f"---\n{json.dumps(frontmatter or {})}\n---\nHelp.")
        return start(tmp_path, **settings)

    return started


@pytest.fixture
def workspace(tmp_path, start):
    """A YAML workspace. `skills` maps ids to implementations; `search` is always there."""

    def write(path, kind, **keys):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(yaml.safe_dump({"apiVersion": "swarmkit/v1", "kind": kind, **keys}))

    def started(root, skills=None, servers=(), bindings=(), limits=None, **settings):
        store = {"id": "store", "transport": "stdio", "command": ["sourcebook", "mcp"]}
        governance = {"provider": "mock", "decision_skills": list(bindings), "limits": limits or {}}
        metadata = {"id": "desk", "name": "Desk"}
        write(
            "workspace.yaml",
            "Workspace",
            metadata=metadata,
            mcp_servers=[store, *servers],
            governance=governance,
        )
        search = {"type": "mcp_tool", "server": "store", "tool": "search_knowledge"}
        for name, how in {"search": search, **(skills or {})}.items():
            kind = {"category": "capability"}
            if name.endswith("check"):
                kind = {"category": "decision", "outputs": {"properties": {"reasoning": {"type": "string"}}}}
            metadata = {"id": name, "name": name, "description": f"The skill called {name}."}
            write(
                f"skills/{name}.yaml",
                "Skill",
                metadata=metadata,
                implementation=how,
                provenance=PROVENANCE,
                **kind,
            )
        agents = {"root": {"id": "root", "role": "root", **root}}
        write(
            "topologies/main.yaml", "Topology", metadata={"name": "main", "version": "1.0.0"}, agents=agents
        )
        return start(tmp_path, **settings)

    return started


@pytest.fixture
def steps():
    return lambda run, kind: [event.detail for event in run.trace if event.kind == kind]
