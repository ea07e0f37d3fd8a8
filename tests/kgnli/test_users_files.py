"""Only what kgnli wrote is replaced or removed."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import kgnli
from kgnli import InputError, Retriever
from tests.helpers import write

PETS = "dog\tIsA\tanimal\ncat\tIsA\tanimal\n"
HASH = "0123456789abcdef" * 2


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(params=["retriever", "ranker"])
def writing(request, tiny_encoder):
    """The manifest's name, and a function that writes the folder `d`."""
    retriever = Retriever(write("pets.tsv", PETS), encoder=tiny_encoder)
    if request.param == "retriever":
        return "retriever.json", lambda: retriever.save("d")
    return "ranker.json", lambda: retriever.fit([{"question": "what is a dog", "answers": ["animal"]}], "d")


@pytest.mark.parametrize("mine", ["kgs/mine.tsv", "kgs/0/mine.tsv", "steps.npy", ".notes", "MANIFEST"])
def test_a_file_that_a_user_added_or_edited_is_kept(writing, mine):
    manifest, write_folder = writing
    write_folder()
    write_folder()
    write(Path("d", mine.replace("MANIFEST", manifest)), '{"mine": true}')
    before = files_in("d")
    with pytest.raises(InputError, match="something other than a"):
        write_folder()
    assert files_in("d") == before


def test_a_users_own_file_of_the_manifests_name_is_kept(writing):
    manifest, write_folder = writing
    mine = write(f"d/{manifest}", '{"format_version": 1}')
    with pytest.raises(InputError, match="something other than a"):
        write_folder()
    assert mine.read_text() == '{"format_version": 1}'


def test_a_kgs_folder_is_not_taken_for_a_saved_retriever():
    write("kg/retriever.json", '[{"head": "dog", "relation": "IsA", "tail": "pet"}]')
    assert Retriever("kg", "bm25").query("dog")[0].tail == "pet"


def test_clearing_the_cache_removes_all_of_ours_and_nothing_else(cli, fresh_cache, tiny_encoder):
    retriever = Retriever(write("pets.tsv", PETS), "dense", encoder=tiny_encoder)
    kgnli.trial([{"question": "a dog", "answers": ["x"]}] * 2, retriever, lambda *_: "x", cache="mine")
    write(fresh_cache / f"graphs/.{HASH}.0123abcd.partial/head.npy", "abandoned")
    ours = files_in(fresh_cache)
    names = (HASH, f"{HASH}.jpg", f"{HASH}.safetensors", f"{HASH[::-1]}/photo.npy")
    for section in ("graphs", "vectors", "embeddings"):
        for name in names:
            write(fresh_cache / section / name, "mine")
    write(retriever.graphs[0].folder / "notes.txt", "mine")
    with closing(sqlite3.connect(fresh_cache / f"replies/{HASH}.sqlite")) as database:
        database.execute("CREATE TABLE replies (id INTEGER, text TEXT)")
    theirs = {path: content for path, content in files_in(fresh_cache).items() if path not in ours}
    assert "Left what kgnli cannot tell that it wrote: 14" in cli("cache", "clear").out
    assert files_in(fresh_cache) == theirs
