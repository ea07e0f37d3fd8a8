import gc
import os
import subprocess
import sys

import pytest

from kgnli import InputError, Retriever
from kgnli.io.cache_limit import in_use, trim
from kgnli.io.checksums import write_checksums
from tests.helpers import write


def entry(cache, section, number, size=1000):
    folder = cache / section / f"{number:032x}"
    folder.mkdir(parents=True)
    (folder / "values.npy").write_bytes(bytes(size))
    write_checksums(folder)
    os.utime(folder, (number, number))
    return folder


def limit(monkeypatch, size):
    monkeypatch.setenv("KGNLI_CACHE_GB", str(size / 1e9))


def test_the_longest_unused_go_first_and_trained_embeddings_last(fresh_cache, monkeypatch, caplog):
    trained = entry(fresh_cache, "embeddings", 1)
    used, old, new = (entry(fresh_cache, *each) for each in (("graphs", 2), ("indexes", 3), ("graphs", 4)))
    with in_use(used):
        pass
    limit(monkeypatch, 3500)
    with caplog.at_level("INFO", "kgnli"):
        trim()
    assert [each.exists() for each in (trained, used, old, new)] == [True, True, False, True]
    assert "Freed" in caplog.text


def test_what_another_process_uses_or_kgnli_did_not_write_stays(fresh_cache, monkeypatch):
    held, foreign = entry(fresh_cache, "graphs", 1), entry(fresh_cache, "graphs", 2)
    (foreign / "checksums.json").unlink()
    limit(monkeypatch, 0)
    trimming = [sys.executable, "-c", "from kgnli.io.cache_limit import trim; trim()"]
    with in_use(held):
        subprocess.run(trimming, check=True)
        assert (held / "values.npy").exists()
    subprocess.run(trimming, check=True)
    assert (held.exists(), (foreign / "values.npy").exists()) == (False, True)


def test_a_superseded_store_goes_once_its_retriever_has(fresh_cache, monkeypatch):
    limit(monkeypatch, 0)
    first, second = (Retriever(write(f"{tail}.tsv", f"dog\tIsA\t{tail}\n"), "bm25") for tail in ("pet", "animal"))
    assert [each.query("dog")[0].tail for each in (first, second)] == ["pet", "animal"]
    folders = [each.graphs[0].folder for each in (first, second)]
    assert all(each.exists() for each in folders)
    del first
    gc.collect()
    Retriever(write("third.tsv", "cat\tIsA\tpet\n"), "bm25").query("cat")
    assert [each.exists() for each in folders] == [False, True]


@pytest.mark.parametrize("given", ["ten", "-1", "nan", "inf", "5 GB"])
def test_a_limit_that_is_no_size_is_refused(given, monkeypatch):
    monkeypatch.setenv("KGNLI_CACHE_GB", given)
    with pytest.raises(InputError, match="KGNLI_CACHE_GB"):
        trim()
