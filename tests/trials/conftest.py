import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kgnli import Retriever
from tests.helpers import write

COLOURS = ["red", "green", "blue", "yellow"]
THINGS = {f"zork{a}{b}": COLOURS[(3 * i + j) % 4] for i, a in enumerate("bcdf") for j, b in enumerate("aioux")}


@pytest.fixture
def kg():
    return write("colours.tsv", "\n".join(f"{thing}\tlooks\t{colour}" for thing, colour in THINGS.items()))


@pytest.fixture
def retriever(kg):
    return Retriever(kg, "bm25", k=1)


@pytest.fixture
def questions():
    return [
        {"id": thing, "question": f"Which colour has the {thing}?", "choices": COLOURS, "answer": colour}
        for thing, colour in THINGS.items()
    ]


@pytest.fixture
def short_questions(questions):
    return [{"question": each["question"], "answers": [each["answer"]]} for each in questions]


@pytest.fixture
def file(questions):
    return write("questions.jsonl", "\n".join(map(json.dumps, questions)))


def reader(question, choices, facts):
    return facts[0].tail if facts else ""


def completion(text, finish_reason="stop", **fields):
    return 200, fields | {
        "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}]
    }


@pytest.fixture
def endpoint(fresh_cache, monkeypatch):
    """A server on loopback that answers `respond(prompt)` with a status and a body, and keeps its `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            sent = {"key": self.headers["Authorization"], "path": self.path, "headers": str(self.headers)}
            server.requests.append(body | sent)
            if response := server.respond(body["messages"][0]["content"]):
                self.answer(response)

        def do_GET(self):
            self.answer((200, {"data": server.models}) if server.models else (404, {}))

        def answer(self, response):
            content = json.dumps(response[1]).encode()
            self.send_response(response[0])
            for header in (
                ("Content-Type", "application/json"),
                ("Content-Length", len(content)),
                ("retry-after-ms", 1),
            ):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        server.models = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
