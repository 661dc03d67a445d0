"""A save from the form rewrites only the values that changed."""

import copy
import random

import pytest
import yaml
from support.agent_files import copy_example, write

from sourcebook.agent.definition.editor import list_files, read_file, save_file
from sourcebook.agent.definition.yaml_patch import patch
from sourcebook.errors import InvalidArgumentError

RULES = """\
---
# Who may ask what.
refusal:   'Ask People.'   # agreed with legal

guardrails:
    - salary   # pay bands too
    # Since the audit:
    - "home address"
guardrail_exceptions: [ salary day,  401 ]
# Four was too few.
top_k: 0x6
# collection: hr
---
# How you work
"""
NESTED = """\
# top
model:   # which
    name: &name small
    options: {seed: 1, stop: [a, b]}  # inline
prompt: |  # block
      Be brief.

      Cite.

# middle
folded: >-
    One
    two.
children:
- id: a  # first
  skills:
  - x
  - y
-   id: b
    empty:
other: *name
# end
"""


def edit(folder, path, **changes):
    draft = read_file(folder, path)
    data = {key: value for key, value in (draft.data | changes).items() if value is not None}
    save_file(folder, path, data=data, version=draft.version)
    return (folder / path).read_bytes()


@pytest.mark.parametrize("name", ["librarian", "support-agent", "starter"])
def test_a_save_that_changes_nothing_changes_no_byte(tmp_path, name):
    folder = copy_example(name, tmp_path)
    for file in list_files(folder):
        before = (folder / file.path).read_bytes()
        assert edit(folder, file.path) == before


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({}, "", ""),
        ({"refusal": "It's private."}, "'Ask People.'", "'It''s private.'"),
        ({"body": "Help.\n"}, "# How you work", "Help."),
        ({"top_k": None}, "top_k: 0x6\n", ""),
        ({"refusal": "no"}, "Ask People.", "no"),
        ({"default_guardrails": False}, "0x6\n", "0x6\ndefault_guardrails: false\n"),
        ({"guardrails": ["home address"]}, "    - salary   # pay bands too\n", ""),
        ({"guardrails": ["salary", "home address", "bonus"]}, 'address"\n', 'address"\n    - bonus\n'),
        ({"guardrail_exceptions": ["salary day", "401", "a, b"]}, "401", "401, 'a, b'"),
    ],
)
def test_only_the_changed_value_is_rewritten(tmp_path, mark, newline, changes, old, new):
    write(tmp_path, {"AGENTS.md": mark + RULES.replace("\n", newline)})
    expected = mark + RULES.replace(old, new).replace("\n", newline)
    assert edit(tmp_path, "AGENTS.md", **changes) == expected.encode()


def test_settings_are_added_to_a_frontmatter_of_comments_or_to_none(tmp_path):
    write(tmp_path, {"AGENTS.md": "---\n# top_k: 2\n---\nHelp.", "skills/a/SKILL.md": "Look."})
    assert edit(tmp_path, "AGENTS.md", top_k=3) == b"---\n# top_k: 2\ntop_k: 3\n---\nHelp."
    assert edit(tmp_path, "skills/a/SKILL.md", name="a") == b"---\nname: a\n---\nLook."


@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({"prompt": "Be kind.\n\nCite.\n"}, "Be brief.", "Be kind."),
        ({"folded": "Three."}, "One\n    two.", "Three."),
        ({"other": "large"}, "*name", "large"),
    ],
)
def test_block_scalars_keep_their_style_and_indentation(changes, old, new):
    assert patch(NESTED, yaml.safe_load(NESTED) | changes, yaml.safe_load) == NESTED.replace(old, new)


def test_removing_a_merged_key_is_refused():
    with pytest.raises(InvalidArgumentError, match="Make it in the text"):
        patch("a: 1\n<<: {b: 2}\n", {"a": 1}, yaml.safe_load)


def collections_in(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from collections_in(item)


def test_random_edits_give_their_data_and_keep_the_comments_between_keys():
    text = NESTED.replace("&name ", "").replace("*name", "small")
    values = [
        "no",
        "",
        "a: b # c",
        "é\nb\n",
        " x\ny",
        "z\n\n",
        1,
        1e-7,
        True,
        None,
        [],
        {},
        ["p", {"q": "r\ns"}],
    ]
    chance = random.Random(1)
    for _ in range(150):
        data = yaml.safe_load(text)
        for _ in range(chance.randint(1, 4)):
            holder, value = chance.choice(list(collections_in(data))), copy.deepcopy(chance.choice(values))
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            action = chance.choice(["set", "remove", "add"]) if keys else "add"
            if action == "set":
                holder[chance.choice(keys)] = value
            elif action == "remove":
                del holder[chance.choice(keys)]
            elif isinstance(holder, dict):
                holder["on"] = value
            else:
                holder.insert(chance.randint(0, len(holder)), value)
        patched = patch(text, data, yaml.safe_load)
        assert yaml.safe_load(patched) == data
        assert {"# top", "# middle", "# end"} <= set(patched.splitlines())
