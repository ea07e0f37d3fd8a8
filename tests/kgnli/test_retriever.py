"""What people try first in Python."""

import multiprocessing
import pickle
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from langchain_tests.integration_tests import RetrieversIntegrationTests

import kgnli
from kgnli import InputError, Retriever
from kgnli.adapters.langchain import KgnliRetriever
from tests.helpers import SAMPLE, run, write

KG = SAMPLE / "everyday.csv"


def test_a_query_with_k_a_list_of_questions_and_a_readable_repr():
    retriever = Retriever(KG, "bm25")
    assert [len(retriever.query("a dog", k=k)) for k in (3, None, 1)] == [3, 10, 1]
    assert retriever.augment(["a dog"])["knowledge"][0][0]["fact_id"] == retriever.query("a dog")[0].fact_id
    assert repr(retriever) == "Retriever([everyday: 443 facts], method='bm25', k=10)"


def test_a_notebook_shows_a_name_as_text():
    page = Retriever(write("kg.csv", "<b>dog</b>,IsA,pet\n"), "bm25").query("dog")._repr_html_()
    assert ("&lt;b&gt;dog" in page, "<b>" in page) == (True, False)


def test_a_context_cites_each_fact_and_keeps_to_its_tokens():
    retriever = Retriever(KG, "bm25")
    lines = [f"[{fact.fact_id}] {fact.sentence}" for fact in retriever.query("a dog")]
    assert retriever.context("a dog") == "\n".join(lines)
    assert retriever.context("a dog", 2, count_tokens=lambda text: text.count("[")) == "\n".join(lines[:2])
    assert 0 < retriever.context("a dog", max_tokens=60).count("\n") < 4


def _first_tail(retriever):
    return retriever.query("a dog")[0].tail


def test_a_used_retriever_works_in_other_processes(tiny_encoder):
    retriever = Retriever(pd.DataFrame([{"head": "dog", "relation": "IsA", "tail": "pet"}]), encoder=tiny_encoder)
    assert _first_tail(retriever) == _first_tail(pickle.loads(pickle.dumps(retriever))) == "pet"
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(_first_tail, [retriever]).get(60) == "pet"


def test_a_saved_folder_answers_elsewhere_with_no_source_and_no_encoding(tiny_encoder, tmp_path, monkeypatch):
    retriever = Retriever(shutil.copy(KG, "kg.csv"), k=4, encoder=shutil.copytree(tiny_encoder, "encoder"))
    expected = retriever.query("a dog drinks water")
    retriever.save("saved")
    Path("saved").rename("moved")
    shutil.rmtree("encoder")
    Path("kg.csv").unlink()
    monkeypatch.setenv("KGNLI_CACHE", str(tmp_path / "other cache"))
    loaded = Retriever.load("moved")
    assert (loaded.query("a dog drinks water"), loaded.engine.method.vectors.encoded) == (expected, 0)
    assert len(Retriever.load("moved", method="bm25", k=2).query("dog")) == 2
    with pytest.raises(InputError, match="something other than a saved retriever"):
        loaded.save(write("mine/notes.txt", "mine").parent)
    write("moved/retriever.json", '{"format_version": 99}')
    with pytest.raises(InputError, match="Upgrade kgnli"):
        Retriever.load("moved")


def test_a_param_that_the_method_ignores_gets_a_warning(caplog):
    Retriever(KG, "bm25", shortlist=5, encoder="other/model")
    assert "The method bm25 does not read `encoder`, `shortlist`" in caplog.text


def test_the_version_and_an_ascii_stdout(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert run("kgnli", "--version").out == f"kgnli {kgnli.__version__}\n"
    shown = run("kgnli", "query", "cafe", "--kg", write("kg.csv", "café,IsA,place\n"), "--method", "bm25")
    assert "caf\\xe9 is a place" in shown.out


def test_a_missing_extra_gets_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_core.documents", None)
    monkeypatch.delitem(sys.modules, "kgnli.adapters.langchain")
    with pytest.raises(InputError, match=r"langchain_core.*pip install.*\[langchain\]"):
        Retriever(KG, "bm25").as_langchain()


def test_llamaindex_gets_the_facts_with_their_ids():
    retriever = Retriever(KG, "bm25")
    nodes = retriever.as_llamaindex(3).retrieve("a dog")
    assert [node.metadata["fact_ids"] for node in nodes] == [[fact.fact_id] for fact in retriever.query("a dog", k=3)]


class TestLangChainsOwnTests(RetrieversIntegrationTests):
    retriever_constructor = KgnliRetriever
    retriever_query_example = "a dog"

    @property
    def retriever_constructor_params(self):
        return {"search": Retriever(KG, "bm25").as_langchain().search, "k": 2}


def test_a_named_entitys_description_follows_its_first_fact_where_it_fits():
    terms = ["id: S:1\nname: ache", 'id: S:2\nname: backache\ndef: "A pain in the back." []\nis_a: S:1']
    retriever = Retriever(write("kg.obo", "".join(f"[Term]\n{each}\n\n" for each in terms)), method="bm25")
    facts = retriever.query("What is a backache?")
    line = f"[{facts[0].fact_id}] {facts[0].sentence}"
    assert facts.descriptions == {"backache": "A pain in the back."}
    assert facts.context() == f"{line} (backache: A pain in the back.)"
    assert facts.context(len(line), count_tokens=len) == line


def test_a_query_with_its_own_k_leaves_the_engine_as_it_was():
    retriever = Retriever(KG, "bm25", k=4)
    engine = retriever.engine
    assert len(retriever.query("a dog drinks water", k=1)) == 1
    assert len(engine.rows([("a dog drinks water", "")])[0]["knowledge"]) == 4
