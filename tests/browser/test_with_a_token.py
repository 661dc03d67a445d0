"""A server with tokens, a scripted chat model, and an agent that has live tools."""

import json
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from support import tool_servers
from support.chat import chatting, tool_call
from support.server import Server
from support.site import secure_site  # noqa: F401

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def stage(tmp_path_factory, handbook_folder):
    folder, calls = tmp_path_factory.mktemp("locked"), []
    shutil.copytree(handbook_folder.parent / "support-agent" / "agent", folder / "wren" / "agent")
    with chatting() as chat, tool_servers.serving(tool_servers.live(calls)) as endpoint:
        live = {"id": "live", "transport": "http", "endpoint": endpoint, "role": "live"}
        (folder / "wren/agent/AGENTS.md").write_text(
            f"---\n{json.dumps({'mcp_servers': [live]})}\n---\nHelp."
        )
        with Server(folder, "--agent", folder / "wren", chat_url=chat.url, chat_model="scripted") as server:
            yield server, chat, calls


@pytest.fixture
def caller(stage, page):
    """Signed in, in a namespace of its own."""
    caller = stage[0].tenant()
    page.goto(stage[0].url)
    page.get_by_label("Token").fill(caller.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading")).to_have_text("Start with a few documents")
    return caller


@pytest.fixture
def script(stage):
    """The model takes `route`, and gives `replies` in turn when it is asked for anything else."""

    def scripted(route, *replies):
        left = list(replies)

        def reply(request):
            if "Choose where" in request["messages"][0]["content"]:
                return route
            return left.pop(0) if len(left) > 1 else left[0]

        stage[1].script = [reply]

    return scripted


def say(page, message):
    page.get_by_role("link", name="Agents").click()
    page.get_by_label("Message").fill(message)
    page.keyboard.press("Enter")


def test_a_revoked_token_is_asked_for_again(page, caller):
    expect(page.get_by_role("link", name="Wiki")).to_have_count(0)
    caller.server.book.tokens.revoke(caller.token)
    page.get_by_role("link", name="Library").click()
    expect(page.locator(".sign-in").get_by_role("alert")).to_contain_text("unknown or revoked")


def test_a_token_signs_in_through_a_tls_proxy(browser, stage, secure_site):  # noqa: F811
    """The proxy serves the app under a path, and gives the server its own `Host`."""
    server, caller = stage[0], stage[0].tenant()

    def forward(request):
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        headers = {name: value for name, value in request.headers.items() if name != "Host"}
        headers |= {"X-Forwarded-Proto": "https", "X-Forwarded-Host": request.headers["Host"]}
        reply = server.http.request(
            request.command, request.path.removeprefix("/kb"), headers=headers, content=body
        )
        request.send_response_only(reply.status_code)
        for name in reply.headers.keys() - {"transfer-encoding"}:
            request.send_header(name, reply.headers[name])
        request.end_headers()
        request.wfile.write(reply.content)

    secure_site.routes = SimpleNamespace(get=lambda *_: forward)
    with browser.new_context(ignore_https_errors=True) as context:  # It cannot be given an authority.
        page = context.new_page()
        page.goto(secure_site.url("/kb/"))
        for token in ("sb_wrong", caller.token):
            with page.expect_event("load"):
                page.get_by_label("Token").fill(token)
                page.keyboard.press("Enter")
        page.locator("[type=file]").set_input_files(
            {"name": "a.txt", "mimeType": "", "buffer": b"Tides turn."}
        )
        expect(page.locator(".jobs .badge")).to_have_text("Added")
        assert page.url.startswith("https://") and context.cookies() == []
    assert caller.book.get("a.txt").found
    assert not any(caller.token in path for path in secure_site.paths)


def test_health_names_a_followed_file_that_changed(page, caller, tmp_path):
    (file := tmp_path / "fees.txt").write_text("Refunds take 14 days.")
    caller.book.add(file, embed=False)
    file.write_text("Refunds take 300 days.")
    page.goto(f"{caller.server.url}/#/library/health")
    expect(page.locator(".problems")).to_contain_text("fees.txt The file has changed")


def test_the_first_run_leads_to_an_answer_whose_markup_stays_text(page, caller, script):
    fact = f"The sign on the door reads {MARKUP} in red."
    script("documents", f"{fact} [door.txt#0]")
    page.locator("[type=file]").set_input_files({"name": "door.txt", "mimeType": "", "buffer": fact.encode()})
    page.get_by_role("button", name="Ask a question").click()
    page.get_by_label("Question").fill("What does the sign on the door read?")
    page.keyboard.press("Enter")
    expect(page.locator(".answer > .prose")).to_contain_text(MARKUP)
    expect(page.locator(".answer")).to_contain_text("Written by scripted; 1 sentence checked")
    expect(page.locator("main img")).to_have_count(0)


def test_the_timeline_shows_a_failed_gate_and_the_revision(page, caller, script):
    caller.book.put("refunds", "Refunds are paid within 14 days.")
    script("documents", "Refunds are paid within 41 days [1].", "We pay refunds within 14 days [1].")
    say(page, "How soon are refunds paid?")
    expect(page.locator(".answer > .prose")).to_contain_text("14 days")
    expect(page.locator(".answer .cited")).to_contain_text("checked")
    page.get_by_text("Timeline:").click()
    expect(page.locator(".timeline strong")).to_contain_text(["Route", "Search", "Gate", "Revision", "Gate"])
    expect(page.locator(".timeline .bad")).to_have_count(1)
    expect(page.get_by_role("link", name="Edit")).to_have_count(0)


def test_a_held_call_is_made_only_when_confirmed_and_its_result_opens(page, caller, script, stage):
    script("live", [tool_call("live_delete_backup", {"name": "old"})], "It is gone.")
    say(page, "Get rid of the old nightly copy.")
    expect(page.locator(".note pre")).to_contain_text('"name": "old"')
    assert stage[2] == []
    page.get_by_role("button", name="Confirm this call").click()
    page.get_by_role("link", name="Source 1").click()
    expect(page.locator(".viewer")).to_contain_text("Deleted.")
    assert stage[2] == ["delete_backup old True"]
    page.get_by_text("Timeline:").last.click()
    expect(page.locator("[data-kind='tool.called']")).to_contain_text("delete_backup")


@pytest.fixture
def held(page, caller, script, stage):
    """A call that waits. Gives the calls that the server has made since."""
    stage[2].clear()
    script("live", [tool_call("live_delete_backup", {"name": "old"})], "It is gone.")
    say(page, "Get rid of the old nightly copy.")
    expect(page.locator(".waiting")).to_contain_text("delete_backup")
    return stage[2]


def test_the_conversation_and_its_held_call_survive_a_reload(page, held):
    page.reload()
    expect(page.locator(".question")).to_have_text("Get rid of the old nightly copy.")
    page.get_by_role("button", name="Decline").click()
    expect(page.locator(".answer").last).to_contain_text("was not run")
    expect(page.locator(".waiting .note")).to_have_count(0)
    page.get_by_role("link", name="Runs").click()
    page.get_by_role("link", name="Get rid of").click()
    expect(page.locator(".timeline")).to_contain_text("A person declined live:delete_backup")
    assert held == []


def test_a_lost_reply_is_fetched_and_the_call_is_not_repeated(page, held):
    page.route("**/agent/confirm", lambda route: (route.fetch(), route.abort()))
    page.get_by_role("button", name="Confirm this call").click()
    expect(page.get_by_role("alert")).to_contain_text("may have arrived")
    page.get_by_role("button", name="Check what happened").click()
    expect(page.locator(".answer").last).to_contain_text("Deleted.")
    assert held == ["delete_backup old True"]


def test_a_new_conversation_starts_clean_while_a_reply_is_on_its_way(page, caller, script):
    script("live", [tool_call("live_delete_backup", {"name": "old"})], "It is gone.")
    late = []
    page.route("**/agent/run", lambda route: late.append(route), times=1)
    say(page, "Get rid of the old nightly copy.")
    page.get_by_role("button", name="New conversation").click()
    expect(page.locator(".question")).to_have_count(0)
    with page.expect_response("**/agent/decline"):
        late[0].continue_()
    with page.expect_request("**/agent/run") as sent:
        page.get_by_label("Message").fill("What is 2 + 2?")
        page.keyboard.press("Enter")
    assert sent.value.post_data_json["history"] == []
    expect(page.locator(".answer")).to_have_count(1)
    expect(page.locator(".waiting .note")).to_have_count(0)
