"""Agents' files, written as their authors would write them."""

import shutil
import textwrap
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
_PROVENANCE = "provenance: {authored_by: human, version: 1.0.0}\n"
VERDICT = "outputs: {type: object, properties: {reasoning: {type: string}}}"


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def copy_example(name, folder):
    return Path(shutil.copytree(EXAMPLES / name, folder / name))


def _file(kind, metadata, *parts):
    body = "".join(textwrap.dedent(part).strip("\n") + "\n" for part in parts if part)
    return f"apiVersion: swarmkit/v1\nkind: {kind}\nmetadata: {{{metadata}}}\n{body}"


def _described(name):
    return f"id: {name}, name: {name}, description: The one that is called {name}."


def workspace(body=""):
    return _file("Workspace", "id: desk, name: Desk", body)


def archetype(name, defaults="{}", role="root"):
    return _file("Archetype", _described(name), f"role: {role}", f"defaults: {defaults}", _PROVENANCE)


def skill(name, how="{type: llm_prompt, prompt: Think.}", more="", category="capability"):
    return _file(
        "Skill", _described(name), f"category: {category}", f"implementation: {how}", more, _PROVENANCE
    )


def decision(name, how="{type: llm_prompt, prompt: Judge.}"):
    return skill(name, how, VERDICT, "decision")


def topology(root="{id: lead, role: root}", more="", name="main"):
    return _file("Topology", f"name: {name}, version: 1.0.0", f"agents: {{root: {root}}}", more)
