"""An agent's own guardrails add to the defaults, in both formats."""

import pytest
from support.agent_files import topology, workspace, write

from sourcebook.agent.definition import load
from sourcebook.agent.guardrails import blocking_term

QUESTIONS = ("her salary", "the password", "a memory leak", "the secret santa")


def markdown(keys):
    return {"AGENTS.md": f"---\n{keys}\n---\n"}


def yaml(keys):
    return {"workspace.yaml": workspace(keys), "topologies/main.yaml": topology()}


def refused(folder):
    return [question for question in QUESTIONS if blocking_term(question, load(folder).guardrails)]


@pytest.mark.parametrize("files", [markdown, yaml])
@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("guardrails: [salary]", ["her salary", "the password", "the secret santa"]),
        ("guardrails: [memory leak]", ["the password", "a memory leak", "the secret santa"]),
        ("guardrail_exceptions: [secret santa]", ["the password"]),
        ("guardrails: [salary]\ndefault_guardrails: false", ["her salary"]),
    ],
)
def test_own_terms_add_to_the_defaults_unless_those_are_turned_off(tmp_path, files, keys, expected):
    assert refused(write(tmp_path, files(keys))) == expected


def test_a_workspace_that_names_no_guardrails_refuses_nothing(tmp_path):
    assert refused(write(tmp_path, yaml(""))) == []
