import re

import pytest
from support.agent_files import EXAMPLES, write

from sourcebook.agent.definition import load, validate
from sourcebook.agent.definition.guardrails import DEFAULT_TERMS

PLAIN = {
    "agent/SOUL.md": "# Soul\n\n**Name:** Ada (the helper)\n",
    "agent/AGENTS.md": "## Guardrails (strict)\n\n- Keep secrets.\n",
    "agent/skills/tax/SKILL.md": "---\nname: tax\ndescription: Tax forms.\n---\n## Procedure\n",
    "agent/skills/pay/SKILL.md": "---\nname: pay\ndescription: >\n  Pay and\n  pensions.\n---\n",
    "docs/pay.md": "Pay day is the 25th.",
}


def with_settings(folder, head):
    return load(write(folder, PLAIN | {"agent/AGENTS.md": f"---\n{head}\n---\nBe brief."}))


def test_the_support_example():
    agent = load(EXAMPLES / "support-agent")
    assert (agent.name, agent.top_k, agent.notices) == ("Wren", 4, ())


@pytest.mark.parametrize("named", [".", "agent"])
def test_files_without_settings_load_with_the_defaults(tmp_path, named):
    agent = load(write(tmp_path, PLAIN) / named)
    order = re.findall(r"(?m)^===== agent/(\S+)", agent.root.prompt)
    assert order == ["SOUL.md", "AGENTS.md", "skills/pay/SKILL.md", "skills/tax/SKILL.md"]
    assert all(PLAIN[f"agent/{path}"].strip() in agent.root.prompt for path in order)
    assert (agent.name, agent.topics, agent.docs) == (
        "Ada",
        ("Pay and pensions.", "Tax forms."),
        tmp_path / "docs",
    )
    assert agent.root.model.temperature == 0.2
    assert "password" in agent.guardrails.terms and "memory leak" in agent.guardrails.exceptions


def test_a_missing_file_is_skipped(tmp_path):
    agent = load(write(tmp_path, {"agent/AGENTS.md": "Be brief."}))
    assert (agent.name, agent.docs, [one.code for one in agent.notices]) == ("Agent", None, ["docs.missing"])


def test_frontmatter_changes_the_settings(tmp_path):
    agent = with_settings(tmp_path, "guardrails: [salary, 401, off]\nrefusal: No\ncollection: hr\ntop_k: 2")
    assert (agent.guardrails.terms, agent.guardrails.refusal) == (
        (*DEFAULT_TERMS, "salary", "401", "off"),
        "No",
    )
    assert (agent.collection, agent.top_k) == ("hr", 2)
    assert with_settings(tmp_path, "guardrails: []").guardrails.terms == DEFAULT_TERMS


@pytest.mark.parametrize(
    ("tools", "is_on"), [("", False), ("tools: [fetch]", True), ("tools: [web.fetch]", True)]
)
def test_fetch_is_off_until_it_is_listed(tmp_path, tools, is_on):
    server = f"{{id: web, transport: stdio, command: [fetcher], env: {{KEY: hunter2}}, {tools}}}"
    agent = with_settings(tmp_path, f"mcp_servers: [{server}]")
    assert agent.servers["web"].offers("fetch") == is_on and "hunter2" not in agent.root.prompt
    assert [one.code for one in agent.notices] == ([] if is_on else ["markdown.tool-off"])


@pytest.mark.parametrize(
    ("path", "text", "code", "line"),
    [
        ("agent/AGENTS.md", "\n---\ntop_k: 2\nguardrail: [pay]\n---\n", "schema.unknown-key", 4),
        ("agent/AGENTS.md", "---\nguardrails: pay, tax\n---\n", "schema.invalid-value", 2),
        ("agent/AGENTS.md", "---\nguardrails: [pay]\n\n# Rules", "workspace.yaml-parse", 1),
        ("agent/SOUL.md", "---\nguardrails: [pay]\n---\n", "key.no-effect", 2),
        ("agent/skills/tax/SKILL.md", "---\ndescription: Use when: tax\n---\n", "markdown.no-topics", 2),
        ("agent/skills/leave.md", "Leave.", "workspace.ignored-file", None),
        ("agent/AGENTS.md.txt", "Rules.", "workspace.ignored-file", None),
    ],
)
def test_what_would_not_take_effect_is_reported(tmp_path, path, text, code, line):
    report = validate(write(tmp_path, PLAIN | {path: text}))
    assert [(one.code, one.file, one.line) for one in report.errors + report.notices] == [(code, path, line)]
