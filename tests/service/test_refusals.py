import json
import signal
import socket
import subprocess
import threading

import httpx
import jsonschema
import pytest

from kgnli.io.errors import InputError
from kgnli.service.lone_file import LoneFile
from kgnli.service.server import access_for
from tests.service.conftest import serving

JSON = {"Content-Type": "application/json"}
ONE = {"pairs": [{"premise": "a dog"}]}


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("retrieve", b'{"pairs": [', 400, "no JSON"),
        ("retrieve", b"[" * 100_000, 400, "parsing"),
        ("retrieve", b'{"pairs": "\xff"}', 400, "parsing"),
        ("retrieve", b"", 422, "required"),
        ("retrieve", b" " * 1_000_001, 413, "KGNLI_MAX_BODY"),
        ("retrieve", iter([b" " * 600_000] * 2), 413, "KGNLI_MAX_BODY"),
        ("retrieve", {"pairs": ONE["pairs"] * 257}, 422, "KGNLI_MAX_PAIRS"),
        ("retrieve", {"pairs": [{"premise": "a" * 5001}]}, 422, "KGNLI_MAX_TEXT"),
        ("retrieve", {"pairs": [{"premise": "\ud800"}]}, 422, "pairs.0.premise"),
        ("retrieve", {"pairs": [{"premise": "a", "hypotesis": "b"}]}, 422, "hypotesis"),
        ("retrieve", {"pairs": [{"premise": None}]}, 422, "pairs.0: either `premise` or `question`"),
        ("retrieve", {"pairs": [{"premise": "a", "question": "b"}]}, 422, "not both"),
        ("retrieve", ONE | {"question": "a"}, 422, "not both"),
        ("tools/search_facts", {"question": "a", "k": 51}, 422, "k:"),
        ("tools/neighbours", {"entity": "dogg"}, 422, "'dog'"),
        ("tools/connect", b"", 422, "takes a, b"),
        ("retrieve", ONE | {"k": 101}, 422, "KGNLI_MAX_SERVED_K"),
        ("retrieve", ONE | {"k": 0}, 422, "k:"),
        ("retrieve", ONE | {"method": "hybird"}, 422, "'hybrid'"),
        ("retrieve", ONE | {"method": ""}, 422, "method"),
        ("retrieve", ONE | {"encoder": "some/model"}, 422, "encoder"),
        ("retrieve", ONE | {"retrieval": "sampel"}, 404, "'sample'"),
        ("retrieve", ONE | {"kgs": ["data/science.tsv"]}, 404, "no KG"),
        ("retrieve", ONE | {"kgs": []}, 422, "kgs"),
        ("predict", ONE | {"run": "../train/bicam"}, 404, "no run"),
        ("embed", {}, 422, "nothing to embed"),
        ("embed", {"entities": ["dog"], "retrieval": "sample"}, 422, "embed: true"),
        ("embed", {"sentences": ["dog"], "kg": "nope"}, 404, "no KG"),
    ],
    ids=lambda value: str(value)[:24] if isinstance(value, str | int) else "",
)
def test_a_bad_request_gets_its_cause(client, route, body, status, cause):
    answer = client.post(f"/v1/{route}", content=json.dumps(body) if isinstance(body, dict) else body, headers=JSON)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]


def test_the_openapi_document_describes_refusals_as_they_are_sent(client):
    document, sent = client.get("/openapi.json").json(), client.post("/v1/retrieve", json={"k": "x"})
    routes = [route for path, verbs in document["paths"].items() if path != "/health" for route in verbs.values()]
    (name,) = {route["responses"]["422"]["content"]["application/json"]["schema"]["$ref"] for route in routes}
    assert sent.status_code == 422
    jsonschema.validate(sent.json(), document["components"]["schemas"][name.rpartition("/")[2]])


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/v1/retrievals/sample/valid", 404),
        ("/v1/retrievals/sample/dev/60", 404),
        ("/v1/retrievals/sample/dev/-1", 404),
        ("/v1/retrievals/sample/dev/example?id=nope", 404),
        ("/v1/entity?name=qqq", 404),
        ("/v1/entities?q=dog&kg=nope", 404),
        ("/v1/retrievals/sample/dev?limit=9999", 422),
        ("/v1/retrievals/sample/train?right=bicam", 422),
        ("/v1/kgs/%2e%2e", 404),
        ("/page/%2e%2e/app.py", 404),
        ("/docs", 404),
    ],
)
def test_a_bad_address_is_refused(client, path, status):
    assert client.get(path).status_code == status


def test_foreign_hosts_origins_and_forms_are_refused(client):
    for headers, status in [
        ({"Host": "localhost:1"}, 200),
        ({"Origin": str(client.base_url)}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example:80"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ]:
        answer = client.post("/v1/retrieve", json=ONE, headers=headers)
        assert answer.status_code == status, headers
        assert "access-control-allow-origin" not in answer.headers


def test_any_other_address_needs_a_token(built):
    for host, token in [("0.0.0.0", None), ("", None), ("some-name", ""), ("127.0.0.1", "short")]:
        with pytest.raises(InputError, match="KGNLI_TOKEN"):
            access_for(host, token)
    access = access_for("0.0.0.0", "s" * 16)
    with serving(LoneFile(built / "out/retrieve/sample/dev.parquet"), **vars(access)) as client:
        given = [{}, {"Authorization": "Bearer " + "t" * 16}, {"Authorization": "Bearer " + "s" * 16}]
        assert [client.get("/v1/retrievals", headers=each).status_code for each in given] == [401, 401, 200]
        for path in ("/mcp", "/v1/tools/describe_graph"):
            assert client.post(path, json={}).status_code == 401


def test_a_port_in_use_and_an_unbuilt_workspace_get_a_message(cli, built):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("serve", built / "out/retrieve/sample/dev.parquet", "--port", taken.getsockname()[1])
    assert (done.status, "already in use" in done.err, "--port" in done.err) == (2, True, True)
    cli("init", ".")
    done = cli("serve", "--port", 0)
    assert (done.status, "dvc repro" in done.err) == (2, True)


def test_the_command_serves_a_lone_file_without_torch_and_stops_cleanly(built, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    command = ["kgnli", "serve", built / "out/retrieve/sample/dev.parquet", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = [process.stderr.readline()]
            while said[-1] and "Serving on" not in said[-1]:
                said.append(process.stderr.readline())
            reading = threading.Thread(target=lambda: said.append(process.stderr.read()))
            address = said[-1].split()[2]
            reading.start()
            assert address.startswith("http://127.0.0.1:")
            assert httpx.get(f"{address}/v1/retrievals/dev/all/0", trust_env=False, timeout=60).status_code == 200
        finally:
            process.send_signal(signal.SIGINT)
        reading.join()
    assert process.returncode == 0
    assert " torch\n" not in "".join(said)
