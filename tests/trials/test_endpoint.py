import time
from collections import Counter
from pathlib import Path

import pytest

import kgnli
from kgnli import InputError
from kgnli.trials.options import TrialOptions
from tests.helpers import write
from tests.trials.conftest import completion

KEY = "sk-not-a-real-key-123"
CUT_OFF = "the reply was cut off at 20 tokens; `max_tokens` allows more"


def reading(prompt):
    return completion(prompt.split("looks ")[1].split(".")[0] if "looks" in prompt else "(A)")


def test_the_key_is_sent_and_never_stored(endpoint, cli, file, kg, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    refusal = 400, {"error": {"message": f"{KEY} may not ask this"}}
    endpoint.respond = lambda prompt: refusal if "the zorkba" in prompt else reading(prompt)
    served = "--model", "llama3:8b", "--endpoint", endpoint.url, "--request", "temperature=null"
    served += "--api-key-env", "MY_KEY"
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
        (lambda: completion(None, "length"), CUT_OFF),
        (lambda: completion("Let us look at (A)", "length"), CUT_OFF),
        (lambda: completion("<think>Let us look at (A)"), "the reply is empty"),
        (lambda: (200, {"choices": []}), "the reply is no chat completion"),
        (lambda: (200, "<html>"), "the reply is no chat completion"),
    ],
)
def test_a_lasting_fault_is_counted_apart_and_alone_asked_again(endpoint, questions, retriever, fault, error):
    options = {"endpoint": endpoint.url, "limit": 3, "retries": 0, "timeout": 1, "max_tokens": 20}
    endpoint.respond = lambda prompt: fault() if "the zorkbi" in prompt and "Facts" not in prompt else reading(prompt)
    result = kgnli.trial(questions, retriever, "m", **options)
    assert (result.failed, result.summary()["scored"]) == ({"retrieved": 0, "none": 1, "shuffled": 0}, 2)
    assert result.example("zorkbi")["none"]["error"] == error
    endpoint.respond = reading
    assert kgnli.trial(questions, retriever, "m", **options).summary()["scored"] == 3
    assert len(endpoint.requests) == 9 + 3 + 1  # Three confirm that the model is the same.


@pytest.mark.parametrize(
    ("response", "remedy"),
    [
        ((401, {}), "--api-key-env NAME"),
        ((404, {}), "ends in /v1"),
        ((400, {"error": {"message": "Too large", "param": "max_tokens"}}), "--request max_tokens=null"),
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


def test_openais_secrets_go_to_no_other_host(endpoint, questions, retriever, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Secret: {KEY}\nauthorization: Bearer {KEY}")
    endpoint.respond = reading
    kgnli.trial(questions, retriever, "m", endpoint=endpoint.url, limit=1)
    assert len(endpoint.requests) == 3
    assert KEY not in str(endpoint.requests)


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        ("https://api.openai.com/v1", "OPENAI_API_KEY"),
        ("https://eu.api.openai.com/v1", "OPENAI_API_KEY"),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com.example/v1", None),
        ("https://example.org/api.openai.com", None),
    ],
)
def test_which_hosts_are_openais(url, variable):
    assert TrialOptions(model="m", endpoint=url).key_variable == variable


def test_a_key_given_in_place_of_its_variable_is_not_repeated():
    with pytest.raises(InputError, match="not the key") as refusal:
        TrialOptions.parse({"model": "m", "endpoint": "http://127.0.0.1/v1", "api_key_env": KEY})
    assert KEY not in str(refusal.value)


def test_a_reasoning_model_needs_no_option(endpoint, questions, retriever):
    def respond(prompt):
        body = endpoint.requests[-1]
        if refused := next((name for name in ("max_tokens", "temperature") if name in body), None):
            return 400, {"error": {"message": f"Unsupported parameter: '{refused}'", "param": refused}}
        return reading(prompt) if body["max_completion_tokens"] > 2000 else completion("", "length")

    endpoint.respond = respond
    result = kgnli.trial(questions, retriever, "m", endpoint=endpoint.url, limit=2, concurrency=1)
    assert (result.accuracy["retrieved"], sum(result.failed.values()), len(endpoint.requests)) == (1, 0, 3 + 6)


def swap_replies(endpoint):
    endpoint.respond = lambda prompt: completion("(B)")


def swap_the_name(endpoint):
    endpoint.respond = lambda prompt: (200, reading(prompt)[1] | {"model": "other.gguf"})


def swap_the_listing(endpoint):
    endpoint.models[0]["meta"] = {"size": 2}


@pytest.mark.parametrize("swap", [swap_replies, swap_the_name, swap_the_listing])
def test_replies_do_not_outlive_their_model(endpoint, questions, retriever, swap):
    def calls():
        endpoint.requests.clear()
        endpoint.models[0]["created"] = int(time.time())
        kgnli.trial(questions, retriever, "m", endpoint=endpoint.url)
        return len(endpoint.requests)

    endpoint.respond, endpoint.models = reading, [{"id": "m", "meta": {"size": 1}}]
    assert (calls(), calls()) == (60, 3)
    swap(endpoint)
    assert calls() >= 60
    assert calls() == 3


def test_a_model_that_samples_keeps_its_replies(endpoint, questions, retriever):
    endpoint.respond = lambda prompt: completion(f"(A) for reason {len(endpoint.requests)}")
    for _ in range(2):
        kgnli.trial(questions, retriever, "m", endpoint=endpoint.url, concurrency=1)
    assert len(endpoint.requests) == 60 + 2 * 3
