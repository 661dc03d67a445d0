"""The web app in Chromium, against `sourcebook serve`."""

import shutil
from urllib.parse import quote, urlencode

import pytest
from playwright.sync_api import expect, sync_playwright
from support.server import Server
from support.site import site  # noqa: F401

WAIT_MS = 90_000
"""Long enough for a model to load on a busy machine."""

expect.set_options(timeout=WAIT_MS)


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium")
    assert program, "These tests need Chromium on PATH: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A test fails if a script throws, the policy is broken, or a request leaves the app's origin."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(WAIT_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
        yield page
    assert faults == []


@pytest.fixture(scope="session")
def agent_folder(tmp_path_factory, handbook_folder):
    examples = shutil.copytree(handbook_folder.parent, tmp_path_factory.mktemp("copy") / "examples")
    return examples / "librarian"


@pytest.fixture(scope="session")
def server(tmp_path_factory, agent_folder):
    """No tokens, so the browser is the operator. Its agent brings the example handbook."""
    folder = tmp_path_factory.mktemp("served")
    with Server(folder, "--agent", agent_folder, root=folder, allow_private_urls=True) as running:
        yield running
        assert "Traceback" not in running.log


@pytest.fixture
def visit(page, server):
    def go(screen, **params):
        page.goto(f"{server.url}/#/{screen}?{urlencode(params, quote_via=quote)}")

    return go
