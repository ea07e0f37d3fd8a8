import time
from collections import Counter
from pathlib import Path

import pytest

import kgnli
from kgnli import InputError
from tests.helpers import write
from tests.trials.conftest import completion

KEY = "sk-not-a-real-key-123"


def reading(prompt):
    return completion(prompt.split("looks ")[1].split(".")[0] if "looks" in prompt else "(A)")


def test_the_key_is_sent_and_never_stored(endpoint, cli, file, kg, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    refusal = 400, {"error": {"message": f"{KEY} may not ask this"}}
    endpoint.respond = lambda prompt: refusal if "the zorkba" in prompt else reading(prompt)
    served = "--model", "llama3:8b", "--endpoint", endpoint.url, "--request", "temperature=null"
    done = cli("trial", file, "--kg", kg, "--method", "bm25", *served, "--json", "-o", "out.parquet")
    assert (done.json["direction"], done.json["scored"]) == ("helps", 19)
    assert {(each["key"], each["path"], each["model"], "temperature" in each) for each in endpoint.requests} == {
        (f"Bearer {KEY}", "/v1/chat/completions", "llama3:8b", False)
    }
    assert KEY not in done.out + done.err + kgnli.Trial.load("out.parquet").frame.error.str.cat()
    assert not [path for path in Path().rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@pytest.mark.parametrize("status", [429, 500])
def test_a_passing_fault_is_retried(endpoint, questions, retriever, status):
    seen = Counter()

    def respond(prompt):
        seen[prompt] += 1
        return (status, {}) if seen[prompt] < 3 else reading(prompt)

    endpoint.respond = respond
    result = kgnli.trial(questions, retriever, "m", endpoint=endpoint.url, limit=2)
    assert (result.accuracy["retrieved"], sum(result.failed.values()), len(endpoint.requests)) == (1, 0, 18)


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (lambda: (500, {"error": {"message": "out of memory"}}), "status 500: out of memory"),
        (lambda: time.sleep(1.5), "no reply within `timeout`"),
        (lambda: completion(""), "the reply is empty"),
        (lambda: completion(None, "length"), "the reply is empty, as it used up `max_tokens`"),
        (lambda: (200, {"choices": []}), "the reply is no chat completion"),
        (lambda: (200, "<html>"), "the reply is no chat completion"),
    ],
)
def test_a_lasting_fault_is_counted_apart_and_alone_asked_again(endpoint, questions, retriever, fault, error):
    options = {"endpoint": endpoint.url, "limit": 3, "retries": 0, "timeout": 1}
    endpoint.respond = lambda prompt: fault() if "the zorkbi" in prompt and "Facts" not in prompt else reading(prompt)
    result = kgnli.trial(questions, retriever, "m", **options)
    assert (result.failed, result.summary()["scored"]) == ({"retrieved": 0, "none": 1, "shuffled": 0}, 2)
    assert result.example("zorkbi")["none"]["error"] == error
    endpoint.respond = reading
    assert kgnli.trial(questions, retriever, "m", **options).summary()["scored"] == 3
    assert len(endpoint.requests) == 10


@pytest.mark.parametrize(
    ("response", "remedy"),
    [
        ((401, {}), "Set OPENAI_API_KEY"),
        ((404, {}), "ends in /v1"),
        ((400, {"error": {"message": "Unsupported", "param": "max_tokens"}}), "--request max_tokens=null"),
        (None, "cannot be reached"),
    ],
)
def test_a_fault_that_every_call_would_meet_stops_the_trial(endpoint, questions, retriever, response, remedy):
    endpoint.respond = lambda prompt: response
    with pytest.raises(InputError, match=remedy):
        kgnli.trial(questions, retriever, "m", endpoint=endpoint.url, retries=0, concurrency=1)
    assert len(endpoint.requests) == 1


def test_text_from_the_data_is_never_a_template(endpoint):
    endpoint.respond = lambda prompt: completion("yes")
    retriever = kgnli.Retriever(write("facts.txt", "the zork is {question} and \\1 and {{7*7}} today\n"), "bm25")
    examples = [{"question": "Is the zork {facts} or {0.__class__}?", "answers": ["yes"]}]
    template = write("prompt.txt", 'Known:\n{facts}\n\n{question} Reply as {"a": 1}')
    frame = kgnli.trial(examples, retriever, "m", endpoint=endpoint.url, prompt=str(template)).frame
    bare = 'Is the zork {facts} or {0.__class__}? Reply as {"a": 1}'
    assert frame.prompt.tolist()[:2] == [
        f"Known:\nthe zork is {{question}} and \\1 and {{{{7*7}}}} today.\n\n{bare}",
        bare,
    ]


@pytest.mark.parametrize(
    ("prompt", "message"),
    [("{fact} {question}", "Did you mean 'facts'"), ("{question}", "needs both"), ("absent.txt", "cannot be read")],
)
def test_a_bad_template_is_refused_before_any_call(endpoint, questions, retriever, prompt, message):
    with pytest.raises(InputError, match=message):
        kgnli.trial(questions, retriever, "m", endpoint=endpoint.url, prompt=prompt)
    assert not endpoint.requests
