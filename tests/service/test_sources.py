"""`serve --kg`, and files that change while they are served."""

import shutil
import socket
import threading
from pathlib import Path

import pytest

from kgnli import Retriever
from kgnli.embeddings.text.encoder import Encoder
from kgnli.pipeline.workspace import Workspace
from kgnli.service.catalogue import Catalogue
from tests.helpers import SAMPLE, write
from tests.service.conftest import command, ok, serving, sources, wait_for

PETS = "dog\tIsA\tanimal\ncat\tIsA\tanimal\n"


def sentences(client, question):
    (row,) = ok(client.post("/v1/retrieve", json={"question": question}))["results"]
    return [fact["sentence"] for fact in row["knowledge"]]


def damage(path):
    """In place, as a failing disk would."""
    path.chmod(0o644)
    with path.open("r+b") as file:
        file.seek(-8, 2)
        file.write(b"\x7f" * 8)


def test_a_kg_is_served_from_an_empty_folder_with_the_options_of_query(cli):
    options = "--kg", str(SAMPLE / "everyday.csv"), "--method", "heuristic", "-k", "2", "--lemmas"
    expected = cli("query", "Dogs are animals.", *options, "--json").json["knowledge"]
    with command(*options) as (_, client):
        for body in ({"question": "Dogs are animals."}, {"pairs": [{"question": "Dogs are animals."}]}):
            assert ok(client.post("/v1/retrieve", json=body))["results"][0]["knowledge"] == expected != []
    assert not any(Path().iterdir())


def test_a_workspace_with_no_data_set_is_served(cli):
    cli("init", ".", "--preset", "empty")
    assert cli("kg", "add", "pets", write("pets.tsv", PETS)).status == 0
    with command("--method", "bm25") as (_, client):
        assert sentences(client, "a dog") == ["dog is an animal"]


def test_a_saved_retriever_is_served_without_its_source_or_any_encoding(tiny_encoder, fresh_cache, monkeypatch):
    retriever = Retriever(write("pets.tsv", PETS), "dense", encoder=tiny_encoder)
    expected = [fact.sentence for fact in retriever.query("a dog")]
    retriever.save("saved")
    Path("pets.tsv").unlink()
    shutil.rmtree(fresh_cache)
    monkeypatch.delattr(Encoder, "encode")
    with serving(sources("saved", method="dense")) as client:
        assert sentences(client, "a dog") == expected


@pytest.mark.parametrize(
    ("arguments", "said"),
    [((), "--kg SOURCE"), (("--kg", "none.tsv"), "none.tsv: no such file"), (("a.parquet", "-k", 3), "only browsed")],
)
def test_what_cannot_be_served_gets_a_message(cli, arguments, said):
    done = cli("serve", *arguments, "--port", 0)
    assert (done.status, said in done.err) == (2, True), done.err


def test_an_edit_is_picked_up_under_load_and_a_broken_one_is_not(tiny_encoder, fresh_cache, monkeypatch):
    encoded, encode, answers, done = [], Encoder.encode, [], threading.Event()
    monkeypatch.setattr(Encoder, "encode", lambda own, texts, most: encoded.extend(texts) or encode(own, texts, most))
    with serving(sources(write("pets.tsv", PETS), method="hybrid", encoder=tiny_encoder)) as client:

        def keep_asking():
            while not done.is_set():
                answer = client.post("/v1/retrieve", json={"question": "a dog"})
                answers.append("dog is an animal" in answer.text)

        (load := threading.Thread(target=keep_asking)).start()
        try:
            write("pets.tsv", PETS + "quokka\tIsA\tmarsupial\n")
            wait_for(lambda: "quokka is a marsupial" in sentences(client, "a quokka"))
            write("pets.tsv", b"\x00\x01 not a graph\n")
            assert "pets.tsv" in wait_for(lambda: ok(client.get("/health")).get("detail"))
            found = ok(client.post("/v1/tools/neighbours", json={"entity": "quokka"}))
            assert (found["total"], "before the last edit" in found["note"]) == (1, True)
            write("pets.tsv", PETS)
            wait_for(lambda: ok(client.get("/health")) == {"status": "ok"})
            assert ok(client.get("/v1/kgs/pets"))["facts"] == 2
        finally:
            done.set()
            load.join()
    assert set(answers) == {True}
    assert list(map(encoded.count, ("cat is an animal", "dog is an animal", "quokka is a marsupial"))) == [1, 1, 1]


def test_a_damaged_copy_in_the_cache_is_never_served_and_is_read_again(fresh_cache):
    served = sources(write("pets.tsv", PETS))
    with serving(served) as client:
        damage(served.kg("pets").folder / "facts.arrow")
        answer = client.post("/v1/retrieve", json={"question": "a dog"})
        assert "facts.arrow" in answer.text or "dog is an animal" in answer.text
        wait_for(lambda: client.get("/health").status_code == 200)
        assert sentences(client, "a dog") == ["dog is an animal"]


@pytest.mark.parametrize("is_running", [False, True])
def test_a_damaged_store_is_named_and_health_recovers(workspace, built, is_running):
    file = Path("out/kg/science/facts.arrow")
    if not is_running:
        damage(file)
    with serving(Catalogue(Workspace(Path()))) as client:
        if is_running:
            before = sentences(client, "a plant")
            damage(file)
        health, answer = client.get("/health"), client.post("/v1/retrieve", json={"question": "a plant"})
        assert (health.status_code, health.json()["status"], answer.status_code) == (503, "failed", 409)
        for said in (health.json()["detail"], answer.json()["detail"]):
            assert said.startswith("out/kg/science/facts.arrow")
            assert "dvc repro" in said
        shutil.rmtree(file.parent)
        shutil.copytree(built / file.parent, file.parent)
        wait_for(lambda: client.get("/health").status_code == 200)
        assert sentences(client, "a plant") == before if is_running else sentences(client, "a plant")


HALF, REST = "quokka\tIsA\tmars", "upial\n" + PETS


@pytest.mark.parametrize("start", [HALF, "quokka\tIsA\tpet\n" * 9])
def test_a_file_is_not_served_while_its_writer_pauses(start):
    with serving(sources(path := write("pets.tsv", PETS))) as client:
        with path.open("w") as file:
            file.write(start)
            file.flush()
            detail = wait_for(lambda: ok(client.get("/health")).get("detail"), 10)
            assert "pets.tsv: this may be half written" in detail
            assert (sentences(client, "a dog"), sentences(client, "a quokka")) == (["dog is an animal"], [])
            file.write(REST if start == HALF else HALF + REST)
        wait_for(lambda: "quokka is a marsupial" in sentences(client, "a quokka"))
        wait_for(lambda: ok(client.get("/health")) == {"status": "ok"})


def test_a_writer_that_cannot_be_seen_is_waited_for_but_not_for_ever(monkeypatch):
    with serving(sources(write("pets.tsv", PETS))) as client:
        write("pets.tsv", HALF)
        assert "its last line has no end" in wait_for(lambda: ok(client.get("/health")).get("detail"), 10)
        assert sentences(client, "a dog") == ["dog is an animal"]
        monkeypatch.setattr("kgnli.service.writers.SECONDS_IF_SHORTER", 0.1)
        wait_for(lambda: sentences(client, "a quokka"))


def test_a_client_that_stalls_in_its_body_is_told_that_the_service_stops(monkeypatch):
    monkeypatch.setenv("KGNLI_MAX_DRAIN", "1")
    with command("--kg", write("pets.tsv", PETS), "--method", "bm25") as (process, client):
        with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60) as stalled:
            stalled.sendall(b"POST /v1/retrieve HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 99\r\n\r\n{")
            ok(client.get("/health"))
            process.terminate()
            assert stalled.recv(4096).startswith(b"HTTP/1.1 503")
        assert process.wait(60) == 0
        assert "Traceback" not in process.stderr.read()
