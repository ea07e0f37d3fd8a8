"""With the SDK's own client."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from kgnli.assistant.mcp_server import create_server
from kgnli.cli.retriever_spec import RetrieverSpec
from kgnli.cli.serve import sources_of
from kgnli.service.backend import Backend
from tests.assistant.test_tools import FILMS
from tests.helpers import ROOT, write
from tests.service.conftest import ok, serving, sources

DOC = (ROOT / "docs/assistants.md").read_text()


def session(server, work, **options):
    async def run():
        async with Client(server, read_timeout_seconds=120, **options) as client:
            return await work(client)

    return asyncio.run(run())


def started(*arguments):
    return StdioServerParameters(command="kgnli", args=list(map(str, arguments)), env=dict(os.environ))


def test_the_documented_configuration_answers_as_query_does(cli, tiny_encoder):
    (configured,) = json.loads(re.search(r"```json\n(.*?)```", DOC, re.S)[1])["mcpServers"].values()
    options = [*configured["args"][1:-1], write("films.tsv", FILMS), "--encoder", tiny_encoder]
    question = "What else did the director of Alien direct?"

    async def work(client):
        tools = (await client.list_tools()).tools
        calls = [("search_facts", {"question": question}), ("neighbours", {"entity": "Alen"}), ("describe_graph", None)]
        return tools, [await client.call_tool(*each) for each in calls]

    tools, (found, refused, described) = session(started(configured["args"][0], *options), work)
    names = ["search_facts", "find_entity", "neighbours", "connect", "describe_graph", "run_query"]
    assert [tool.name for tool in tools] == names
    expected = [fact["fact_id"] for fact in cli("query", question, *options, "--json").json["knowledge"]]
    assert [fact["fact_id"] for fact in found.structured_content["facts"]] == expected != []
    assert json.loads(found.content[0].text) == found.structured_content
    assert (refused.is_error, "no entity is named 'Alen'" in refused.content[0].text) == (True, True)
    assert described.structured_content["kgs"][0]["facts"] == 4


def test_the_handshake_does_not_wait_for_the_kg_and_stdout_has_only_the_protocol():
    write("films.tsv", FILMS)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}
    program = """import time, kgnli.retriever, kgnli.cli.app
kgnli.retriever.Retriever.__init__ = lambda *_, **__: (print("stray", flush=True), time.sleep(999))
kgnli.cli.app.main()"""
    for stop in (lambda process: process.stdin.close(), lambda process: process.send_signal(signal.SIGTERM)):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(
            [sys.executable, "-c", program, "mcp", "--kg", "films.tsv"], text=True, **pipes
        ) as process:
            try:
                assert "stray\n" in iter(process.stderr.readline, "")
                request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
                print(json.dumps(request), file=process.stdin, flush=True)
                assert json.loads(process.stdout.readline())["result"]["serverInfo"]["name"] == "kgnli"
                print(json.dumps({"jsonrpc": "2.0", "id": 2, "method": "ping"}), file=process.stdin, flush=True)
                assert json.loads(process.stdout.readline())["id"] == 2
                stop(process)
                assert (process.wait(60), process.stdout.read()) == (0, "")
            finally:
                process.kill()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_serve_offers_the_same_tools_over_http(mode):
    with serving(sources(write("films.tsv", FILMS))) as http:
        arguments = {"a": "Alien", "b": "Gladiator"}
        found = session(f"{http.base_url}/mcp", lambda client: client.call_tool("connect", arguments), mode=mode)
        assert found.structured_content == ok(http.post("/v1/tools/connect", json=arguments))
        assert len(found.structured_content["facts"]) == 2
        assert http.post("/mcp", json={}, headers={"Host": "other.example"}).status_code == 403


def test_a_missing_extra_or_file_is_reported_at_once(cli, monkeypatch):
    done = cli("mcp", "--kg", "none.tsv")
    assert (done.status, done.out, "none.tsv: no such file" in done.err) == (2, "", True)
    monkeypatch.setitem(sys.modules, "mcp", None)
    monkeypatch.delitem(sys.modules, "kgnli.assistant.mcp_server")
    done = cli("mcp", "--kg", write("films.tsv", FILMS))
    assert (done.status, "pip install" in done.err, "[mcp]" in done.err) == (2, True, True)
    with serving(sources("films.tsv")) as http:
        refused = http.post("/mcp", json={})
        assert (refused.status_code, "[mcp]" in refused.text) == (501, True)


def test_a_kg_that_cannot_be_read_is_the_answer_to_each_call_until_it_is_mended():
    write("films.tsv", b"\x00\x01 not a graph")
    backend = Backend(sources_of(RetrieverSpec(["films.tsv"], None, {"method": "bm25"}, {})))

    async def work(client):
        async with backend.running():
            refused = await client.call_tool("describe_graph")
            write("films.tsv", FILMS)
            async with asyncio.timeout(60):
                while (await client.call_tool("describe_graph")).is_error:
                    await asyncio.sleep(0.05)
            return refused

    refused = session(create_server(backend), work)
    assert (refused.is_error, refused.content[0].text.startswith("films.tsv")) == (True, True)


def test_the_documented_langchain_example_runs(capsys):
    exec(next(code for code in re.findall(r"```python\n(.*?)```", DOC, re.S) if "as_langchain" in code), {})
    printed = capsys.readouterr().out
    assert "Gladiator" in printed
    assert printed.strip() in DOC
    assert not any(Path().iterdir())
