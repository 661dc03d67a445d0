"""The manual says what the product does: its examples run, and it names every command and setting."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

from sourcebook.cli import app
from sourcebook.settings import Settings, load_settings

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
COMMANDS = typer.main.get_command(app).commands
COMMON = {"--json", "--store", "--namespace", "--collection"}


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGES[page])


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("sourcebook ")]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory, handbook_folder):
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(handbook_folder, folder / "examples" / "handbook")
    return folder


def run(folder, *arguments):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_readme_shows_what_its_question_prints(checkout):
    [arguments] = commands("README.md")
    assert run(checkout, "-m", "sourcebook", *arguments) == blocks("README.md", "text")[0]


def test_the_search_examples_find_something(checkout):
    outputs = [run(checkout, "-m", "sourcebook", *arguments) for arguments in commands("docs/search.md")]
    assert len(outputs) > 1 and all("handbook/" in output for output in outputs[1:])


def test_the_library_example_runs(checkout):
    printed = run(checkout, "-c", blocks("docs/library.md", "python")[0]).splitlines()
    assert printed == [
        "policy:refunds#0 current",
        "answered Refunds are paid within 14 days. [policy:refunds#0]",
        "True",
    ]


def leaves(commands=COMMANDS):
    for name, command in commands.items():
        if below := getattr(command, "commands", None):
            yield from ((f"{name} {rest}", leaf) for rest, leaf in leaves(below))
        else:
            yield name, command


def spellings(command):
    """For each option, the flags that set it."""
    return [{*one.opts, *one.secondary_opts} for one in command.params if one.param_type_name == "option"]


@pytest.mark.parametrize("page", PAGES)
def test_documented_commands_use_real_options(page):
    for name, *arguments in commands(page):
        command = COMMANDS[name]
        command = getattr(command, "commands", {}).get(arguments[0] if arguments else "", command)
        assert {word for word in arguments if word.startswith("--")} <= set().union(*spellings(command))


def test_the_reference_has_every_command_with_exactly_its_options():
    """A row of docs/commands.md: the command and its arguments, what it does, its options, the common ones."""
    rows = re.findall(r"(?m)^\| `([a-z][a-z -]*?)( [A-Z[].*?)?` \|.*\|(.*)\|(.*)\|$", PAGES["docs/commands.md"])
    real = dict(leaves())
    assert sorted(name for name, *_ in rows) == sorted(real)
    for name, arguments, own, common in rows:
        named = set(re.findall(r"--[\w-]+", common))
        flags = {*re.findall(r"--[\w-]+", own), *(COMMON - named if "All" in common else named)}
        options = spellings(real[name])
        assert [option for option in options if not option & flags] == [], f"{name} has more options"
        assert flags <= set().union(*options), f"{name} has fewer options"
        assert len(arguments.split()) == len(real[name].params) - len(options), f"{name} has other arguments"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_heading(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "", PAGES[page])
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]+))?\)", prose):
        file = (ROOT / page).parent / target if target else ROOT / page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
            assert anchor in {re.sub(r"[^\w -]", "", line).lower().replace(" ", "-") for line in headings}


def test_every_command_page_extra_and_setting_is_named():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    assert [name for name in COMMANDS if f"`{name}" not in PAGES["README.md"]] == []
    assert [page for page in PAGES if page != "README.md" and f"({page})" not in PAGES["README.md"]] == []
    assert [name for name in extras if f"`{name}`" not in PAGES["docs/install.md"]] == []
    assert [name for name in Settings.model_fields if f"`{name}`" not in PAGES["docs/settings.md"]] == []


def test_the_settings_example_is_valid():
    assert load_settings(**tomllib.loads(blocks("docs/settings.md", "toml")[0])).max_doc_pages == 3000
