"""Files as people save and mistype them give the same agent, or a coded error."""

import random
import shutil
from dataclasses import replace

import pytest
from support.agent_files import copy_example, skill, topology, workspace, write

from sourcebook.agent.definition import load, validate
from sourcebook.agent.definition.folder import Folder

SAVINGS = {
    "bom and crlf": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "tabs after keys": lambda text: text.replace("top_k: ", "top_k:\t").replace("kind: ", "kind:\t").encode(),
}
SCRAPS = [
    *(
        "",
        "~",
        "[]",
        "{}",
        "[[1]]",
        "{a: {b: 1}}",
        "-1",
        "1.0e+999",
        ".nan",
        "9" * 5000,
        "true",
        "2027-13-45",
    ),
    *("*gone", "&a [*a]", "!!python/name:os.sep", "!!int x", "!!set {a}", "{<<: 1}", "{[a]: 1}", "=", "<<"),
    *(
        '"\\0"',
        '"\\ud800"',
        "\x07",
        "'${",
        "a: b",
        "\t-",
        "\n---\n",
        "é" * 5000,
        "[sourcebook, mcp, --docs, '~x']",
    ),
]


def meaning(folder):
    agent = load(folder)
    return (
        agent.name,
        agent.topics,
        agent.guardrails,
        agent.top_k,
        agent.bindings,
        replace(agent.root, prompt=agent.root.prompt.lower()),
    )


@pytest.mark.parametrize("example", ["librarian", "support-agent"])
def test_other_encodings_and_names_give_the_same_agent(tmp_path, example):
    folder = copy_example(example, tmp_path)
    expected, texts = (
        meaning(folder),
        {path: (folder / path).read_text() for path in Folder.find(folder).files},
    )
    for save in SAVINGS.values():
        assert meaning(write(folder, {path: save(text) for path, text in texts.items()})) == expected
    shutil.rmtree(folder)
    assert (
        meaning(write(folder, {path.title().replace("Yaml", "YML"): text for path, text in texts.items()}))
        == expected
    )


def test_anchors_and_merges_are_followed(tmp_path):
    children = "[&one {id: a, role: worker, model: {name: m}}, {<<: *one, id: b}]"
    files = {
        "workspace.yaml": workspace(),
        "topologies/a.yaml": topology(f"{{id: c, role: root, children: {children}}}"),
    }
    assert [(one.id, one.model.name) for one in load(write(tmp_path, files)).root.children] == [
        ("a", "m"),
        ("b", "m"),
    ]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("more", "code", "said"),
    [
        ("audit:\n\tlevel: 1", "workspace.yaml-parse", "tab"),
        ("audit:\xa0none", "workspace.yaml-parse", "special space"),
        ("category: decision", "workspace.yaml-parse", "`category` is given twice"),
        ("Audit: {}", "schema.unknown-key", "Did you mean `audit`?"),
        ("audit: " + "[" * 500, "workspace.too-large", "nested"),
        ("audit: &self [*self]", "workspace.too-large", "nested"),
        (BOMB, "workspace.too-large", "alias"),
        ("#" * 300_000, "workspace.too-large", "256 KB"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_names_its_cause(tmp_path, more, code, said):
    [error] = validate(
        write(tmp_path, {"workspace.yaml": workspace(), "skills/a.yaml": skill("a", more=more)})
    ).errors
    assert (error.code, error.file) == (code, "skills/a.yaml") and said in str(error)


def damaged(text, chance):
    lines = text.split("\n")
    for _ in range(chance.randint(1, 2)):
        at = chance.randrange(len(lines))
        replaced = f"{lines[at].partition(':')[0]}: {chance.choice(SCRAPS)}"
        lines[at] = chance.choice(
            [replaced, replaced, "", chance.choice(lines), lines[at][2:], lines[at].upper()]
        )
    return "\n".join(lines)


@pytest.mark.parametrize("example", ["librarian", "support-agent"])
def test_damaged_files_give_a_report_and_never_a_crash(tmp_path, example):
    folder, chance, verdicts = copy_example(example, tmp_path), random.Random(7), set()
    texts = {path: (folder / path).read_text() for path in Folder.find(folder).files}
    for _ in range(30):
        edits = {path: damaged(texts[path], chance) for path in chance.sample(sorted(texts), 3)}
        report = validate(write(folder, texts | edits))
        assert all(one.file and one.message and one.suggestion for one in report.errors)
        verdicts.add(report.valid)
    assert False in verdicts
