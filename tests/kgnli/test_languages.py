import pytest

from kgnli import KG, Retriever
from kgnli.embeddings.text.hub import DEFAULT_ENCODER, MULTILINGUAL_ENCODER
from kgnli.pipeline.params import Params
from tests.helpers import write


def test_a_kgs_language_sets_the_stop_words():
    path = write("kg.tsv", "der\tIsA\tArtikel\nHund\tIsA\tTier\n")
    pair = "Der Hund", "Ein Tier ist kein Artikel"
    assert [fact.head for fact in Retriever(KG(path, language="de"), "heuristic").query(*pair)] == ["hund"]
    assert [fact.head for fact in Retriever(path, "heuristic").query(*pair)] == ["der", "hund"]


@pytest.mark.parametrize(
    ("language", "named", "expected"),
    [("en", {}, DEFAULT_ENCODER), ("de", {}, MULTILINGUAL_ENCODER), ("de", {"encoder": "mine"}, "mine")],
)
def test_another_language_takes_a_multilingual_encoder_unless_one_is_named(language, named, expected):
    params = Params.parse(
        {
            "downloads": {},
            "kgs": {"kg": {"source": "kg.csv", "language": language}},
            "datasets": {"data": dict.fromkeys(("train", "dev", "test"), "pairs.csv")},
            "retrievals": {"facts": {"dataset": "data", "kgs": ["kg"], **named}},
            "runs": {"run": {"retrieval": "facts", "model": "exbert", **named}},
        }
    )
    assert params.retrievals["facts"].encoder == params.runs["run"].encoder == expected


def test_a_method_with_no_encoder_gets_no_warning_about_the_languages_own(cli):
    done = cli("query", "Hund", "--kg", write("kg.tsv", "Hund\tIsA\tTier\n"), "--language", "de", "--method", "bm25")
    assert (done.status, "encoder" in done.err) == (0, False), done.err


def test_that_encoder_is_warned_of_where_the_user_names_it(cli):
    kg = write("kg.tsv", "Hund\tIsA\tTier\n")
    done = cli("query", "Hund", "--kg", kg, "--language", "de", "--method", "bm25", "--encoder", MULTILINGUAL_ENCODER)
    assert "does not read `encoder`" in done.err
