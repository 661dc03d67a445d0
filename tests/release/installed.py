"""Installs Sourcebook as users do, outside the checkout. It downloads, so `make test` leaves it out."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from mcp import StdioServerParameters, stdio_client
from support.manual import blocks
from support.mcp_client import connect

ROOT = Path(__file__).parent.parent.parent
QUESTION = "How long do I have to submit an expense claim?"
CITED = "handbook/expense-policy.md"
MAX_MEGABYTES = 450
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, env=CLEAN, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=["wheel", "git"])
def home(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    run(folder, sys.executable, "-m", "venv", "venv")
    pip, wanted = program(folder, "pip"), f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        run(folder, pip, "wheel", "--no-deps", ROOT)
        [wanted] = folder.glob("*.whl")
    run(folder, pip, "install", wanted)
    return folder


@pytest.fixture(scope="module")
def store(home, handbook_folder):
    run(home, program(home), "add", handbook_folder, "--store", "store")
    return str(home / "store")


def program(home, name="sourcebook"):
    return str(home / "venv" / ("Scripts" if os.name == "nt" else "bin") / name)


def test_it_is_small_and_has_no_torch(home):
    """What pip added: pip's own files came with the environment."""
    [packages] = (home / "venv").glob("[Ll]ib/**/site-packages")
    added = (top for top in packages.iterdir() if not top.name.startswith(("pip", "setuptools")))
    files = (path for top in added for path in (top, *top.rglob("*")) if path.is_file())
    assert sum(path.stat().st_size for path in files) < MAX_MEGABYTES * 1e6
    assert not re.search(r"(?m)^torch\b", run(home, program(home, "pip"), "list"))


def test_it_holds_every_file_of_the_package(home):
    [package] = (home / "venv").glob("**/site-packages/sourcebook")
    committed = run(ROOT / "src" / "sourcebook", "git", "ls-tree", "-r", "--name-only", "HEAD").splitlines()
    assert committed and [name for name in committed if not (package / name).is_file()] == []


@pytest.mark.parametrize("options", [[], ["--format", "yaml"]])
def test_init_finds_its_templates(home, tmp_path, options):
    run(tmp_path, program(home), "init", "agent", *options)
    run(tmp_path, program(home), "validate", "agent")


def test_the_readmes_first_commands_print_the_answer_that_it_shows(home, tmp_path):
    lines = (shlex.split(line, comments=True) for line in blocks("README.md", "sh")[0].splitlines())
    printed = [run(tmp_path, program(home), *words[1:]) for words in lines if words[0] == "sourcebook"]
    assert printed[-1] == blocks("README.md", "text")[0] and CITED in printed[-1]


def test_mcp(home, store):
    server = StdioServerParameters(command=program(home), args=["mcp", "--store", store], cwd=home, env=CLEAN)
    with connect(stdio_client(server, sys.__stderr__)) as session:
        assert CITED in session.text("search_knowledge", query=QUESTION)


def test_serve(home, store):
    command = [program(home), "serve", "--port", "0", "--store", store]
    with subprocess.Popen(command, cwd=home, env=CLEAN, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[1] for line in server.stderr if (found := re.search(r" at (http://\S+)", line)))
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as http:
                reply = http.post("/api/v2/knowledge/search", json={"query": QUESTION, "mode": "hybrid"})
            assert reply.json()["items"][0]["doc_id"] == CITED
        finally:
            server.kill()
