"""The reference pages agree with the code. tests/cli/test_manual.py runs the manual's commands."""

import dataclasses
import inspect
import re
import shlex
import tomllib

import pytest
import typer
from support import index_contract, surface
from support.embedders import Hashing
from support.manual import PAGES, ROOT, blocks

from sourcebook import Sourcebook, readers, records
from sourcebook.backends.store.indexes.backends import Backends
from sourcebook.errors import ReadError
from sourcebook.interfaces.cli import app
from sourcebook.interfaces.mcp.caller import Call, Caller
from sourcebook.settings import Settings, aliases_of, load_settings

COMMANDS = typer.main.get_command(app).commands
COMMON = {"--json", "--store", "--namespace", "--collection"}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))


def commands(page):
    found = re.findall(
        r"(?m)(?:^ *|\$\(|\| )sourcebook ((?:'[^'\n]*'|[^|>&)\n])*)", "".join(blocks(page, "sh"))
    )
    return [shlex.split(arguments, comments=True) for arguments in found]


def code_in(*pages):
    """Every word, path and name that stands in backticks."""
    spans = re.findall(r"`([^`\n]+)`", "".join(PAGES[f"docs/{page}.md"] for page in pages))
    return {word for span in spans for word in re.findall(r"(?:/\{\w+\}|[\w./-])+", span)}


def example(page, number=0):
    """Run one of a page's Python blocks, and return the names that it defines."""
    names = {"__name__": "__main__"}
    exec(blocks(page, "python")[number], names)
    return names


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
    """A row has the command and its arguments, what it does, its options, the common ones."""
    rows = re.findall(
        r"(?m)^\| `([a-z][a-z -]*?)( [A-Z[].*?)?` \|.*\|(.*)\|(.*)\|$", PAGES["docs/commands.md"]
    )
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


def test_every_command_page_and_extra_is_named():
    extras = PROJECT["project"]["optional-dependencies"]
    assert [name for name in COMMANDS if f"`{name}" not in PAGES["README.md"]] == []
    assert [page for page in PAGES if page != "README.md" and f"({page})" not in PAGES["README.md"]] == []
    assert extras.keys() - code_in("install") == set()


def test_every_setting_has_its_default_and_aliases():
    rows = re.findall(r"(?m)^\| `(\w+)` \|(.*)\|.*\|(.*)\|$", PAGES["docs/settings.md"])
    assert sorted(name for name, *_ in rows) == sorted(Settings.model_fields)
    for name, default, aliases in rows:
        field = Settings.model_fields[name]
        assert set(aliases_of(name)) <= set(re.findall(r"\w+", aliases)), name
        if field.default not in (None, ()) and not field.default_factory:
            assert getattr(Settings(**{name: default.strip(" `")}), name) == field.default, name


def test_the_library_page_has_every_method_and_whole_records():
    page = PAGES["docs/library.md"]
    for name, method in vars(Sourcebook).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            _, *listed = inspect.signature(method).parameters.values()
            named = (
                one.name + "=" * (one.default is not one.empty)
                for one in listed
                if one.kind != one.VAR_KEYWORD
            )
            assert f"`{name}({', '.join(named)})`" in page
    rows = re.findall(r"(?m)^\| `([A-Z]\w+)` \| (`.*`) \|$", page)
    assert rows
    for name, fields in rows:
        assert set(re.findall(r"\w+", fields)) == {
            one.name for one in dataclasses.fields(getattr(records, name))
        }


def test_every_route_and_tool_is_named():
    names = list(surface.current())
    routes = {name.rpartition("/")[2] for name in names if name.startswith(("GET ", "POST "))}
    assert routes and routes - {word.rpartition("/")[2] for word in code_in("http")} == set()
    tools = {name.split()[2].replace("_memory", "") for name in names if name.startswith("mcp ")}
    assert tools and tools - code_in("mcp", "agent-files") == set()


def test_every_format_and_kind_of_gap_is_named():
    assert set(readers.formats()) - {word.lower() for word in code_in("formats")} == set()
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    kinds = set(re.findall(r'\bGap\(\s*"(\w+)"', source))
    assert kinds and kinds - code_in("doctor") == set()


def test_the_example_reader_reads():
    names = example("docs/formats.md")
    [block] = names["read"](b"1\n00:00:01,000 --> 00:00:02,000\nHello.\n", readers.ReadOptions()).blocks
    assert (block.text, block.location.line) == ("Hello.", 3)
    with pytest.raises(ReadError, match="time codes"):
        names["read"](b"Hello.", readers.ReadOptions())


def test_the_settings_example_is_valid():
    assert load_settings(**tomllib.loads(blocks("docs/settings.md", "toml")[0])).max_doc_pages == 3000


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_paths_in_the_developer_pages_exist(page):
    paths = re.findall(r"`([\w.]+/[\w./-]+)`", PAGES[page])
    missing = [
        path for path in paths if not any((top / path).exists() for top in (ROOT, ROOT / "src/sourcebook"))
    ]
    assert paths and missing == []


def test_the_layers_are_those_that_the_linter_checks():
    section = PAGES["docs/architecture.md"].partition("## Layers")[2].partition("\n## ")[0]
    shown = [re.findall(r"\w+", cell) for cell in re.findall(r"(?m)^\| (`.*?`) \|", section)]
    assert shown == [
        layer.split(" | ") for layer in PROJECT["tool"]["importlinter"]["contracts"][0]["layers"]
    ]


def test_the_contributors_reader_reads():
    read = example("CONTRIBUTING.md", 0)["read"]
    found = read(b"pin: a citation\n\ngap: what was not read", readers.ReadOptions()).blocks
    assert [(block.text[:3], block.location.line) for block in found] == [("pin", 1), ("gap", 3)]
    with pytest.raises(ReadError, match="Line 2"):
        read(b"pin: a citation\ngap", readers.ReadOptions())


def test_the_contributors_index_changes_no_result(tmp_path, monkeypatch):
    index = example("CONTRIBUTING.md", 1)["FlatIndex"]
    monkeypatch.setattr(Backends, "vectors", lambda self, key, folder: index(folder))
    expected = index_contract.without_index(tmp_path / "plain", index_contract.DOCUMENTS)
    with Sourcebook(tmp_path / "store", embedder=Hashing()) as book:
        index_contract.fill(book)
        assert index_contract.results(book) == expected
        with book.services.corpus.read() as view:
            [file] = book.path.rglob("flat.npz")
            assert index(file.parents[1]).pin().fits(view)


def test_the_contributors_tool_counts(tmp_path):
    [tool] = example("CONTRIBUTING.md", 2)["TOOLS"].tools
    with Sourcebook(tmp_path) as book:
        book.put(
            "fees", chunks=[{"text": "A refund is free."}, {"text": "Refunds are quick."}, {"text": "Hello."}]
        )
        result = tool.run(Call(Caller(lambda: book), None), {"query": "refund"})
    assert result.structured_content == {"passages": 2, "gaps": []}
    assert tool.listing.annotations.read_only_hint
