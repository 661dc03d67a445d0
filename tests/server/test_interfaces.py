import json
from dataclasses import asdict

import httpx2
import pytest
from mcp import Client as McpClient
from mcp.client.streamable_http import streamable_http_client
from typer.testing import CliRunner

from sourcebook.interfaces.cli import app

pytestmark = pytest.mark.anyio

QUESTION = "Who is called if the primary does not acknowledge a page?"


def cited(answer):
    return answer["status"], answer["text"], [(hit["citation"], hit["quote"]) for hit in answer["citations"]]


def judged(verdict):
    return verdict["passed"], [(claim["status"], claim["citations"]) for claim in verdict["claims"]]


async def test_one_question_gets_equal_citations_and_verdicts_everywhere(caller, kb, handbook_folder):
    def command(*arguments, **options):
        place = ["--store", str(caller.book.path), "--namespace", caller.namespace, "--json"]
        return json.loads(CliRunner().invoke(app, [*arguments, *place], **options).stdout)

    caller.book.add(handbook_folder / "on-call.md")
    answer = caller.book.ask(QUESTION)
    assert answer.status == "answered"
    first = answer.citations[0]
    draft = f"{first.quote} [{first.citation}]\n\nThe rota has 97 people on it [{first.citation}]."
    verdict = caller.book.verify(draft)
    assert verdict.claims[0].status == "supported" and not verdict.passed

    async with (
        httpx2.AsyncClient(headers=caller.headers, timeout=120, trust_env=False) as http,
        McpClient(streamable_http_client(f"{caller.server.url}/mcp", http_client=http)) as mcp,
    ):
        over_mcp = [await mcp.call_tool("ask", {"question": QUESTION})]
        over_mcp.append(await mcp.call_tool("verify_answer", {"draft": draft}))
    interfaces = {
        "command line": (command("ask", QUESTION), command("verify", "-", input=draft)),
        "HTTP": (caller.ok("ask", question=QUESTION), caller.ok("verify", draft=draft)),
        "client": (asdict(await kb.ask(QUESTION)), asdict(await kb.verify(draft))),
        "MCP": [result.structured_content for result in over_mcp],
    }
    for name, (its_answer, its_verdict) in interfaces.items():
        assert (cited(its_answer), judged(its_verdict)) == (cited(asdict(answer)), judged(asdict(verdict))), (
            name
        )
