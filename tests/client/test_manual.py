"""The manual's examples for a server, sent to one."""

import ast
import json
import shutil
import subprocess

import pytest
from support.manual import ROOT, blocks

USUAL = "localhost:8080"


@pytest.mark.skipif(not (shutil.which("bash") and shutil.which("curl")), reason="it needs bash and curl")
def test_the_curl_commands_put_search_and_upload(caller):
    calls = [line for line in blocks("docs/http.md", "sh")[0].splitlines() if line.startswith("api")]
    script = f"TOKEN={caller.token} no_proxy='*'; export no_proxy\n" + "; echo\n".join(calls)
    done = subprocess.run(
        ["bash", "-c", script.replace(USUAL, caller.server.url)], cwd=ROOT, capture_output=True, check=True
    )
    _, found, job = map(json.loads, done.stdout.strip().splitlines())
    assert found["items"][0]["citation"] == "policy:refunds#0"
    assert caller.finished(job)["report"]["added"] == ["on-call.md"]


@pytest.mark.anyio
async def test_the_client_examples_run(caller, capsys, monkeypatch):
    monkeypatch.setenv("SOURCEBOOK_SERVER", caller.server.url)
    monkeypatch.setenv("SOURCEBOOK_TOKEN", caller.token)
    names = {"token": caller.token}
    for block in blocks("docs/client.md", "python")[:2]:
        text = block.replace(f"http://{USUAL}", caller.server.url)
        await eval(compile(text, "client.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    async with names["app"].client:
        assert capsys.readouterr().out == "Refund policy (policy:refunds#0)\n"
    assert caller.book.scope("session", session_id="s1").get("note").found
