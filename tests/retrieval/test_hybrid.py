from dataclasses import replace
from unittest.mock import patch

import bm25s
import numpy as np
import pandas as pd
import pytest
import Stemmer
import torch
from torch.nn.functional import normalize, pad

from kgnli import Retriever
from kgnli.embeddings.text.encoder import Encoder
from kgnli.embeddings.text.hub import DEFAULT_ENCODER, Pinned, pin
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.methods.chains.retriever import ChainRetriever
from kgnli.retrieval.methods.hybrid import lexicon as lexicon_module
from kgnli.retrieval.methods.hybrid.calibration import calibrate
from kgnli.retrieval.methods.hybrid.lexical_signals import LexicalSignals
from kgnli.retrieval.methods.hybrid.lexicon import Lexicon
from kgnli.retrieval.methods.hybrid.relevance import EVIDENCE
from kgnli.retrieval.methods.hybrid.retriever import HybridRetriever
from kgnli.retrieval.methods.hybrid.signals import WEIGHTED
from kgnli.retrieval.methods.weights import default_weights
from kgnli.retrieval.options import RetrievalOptions
from kgnli.retrieval.text.analyser import Analyser
from tests.helpers import SAMPLE, graph_of, sample_pairs, write


@pytest.fixture
def query(tiny_encoder):
    def ask(triples, *pair, **options):
        kg = write("kg.tsv", "\n".join("\t".join(each.split()) for each in triples))
        return Retriever(kg, encoder=tiny_encoder, precision="float32", **options).query(*pair)

    return ask


def test_the_lexicons_scores_are_bm25s():
    graphs = GraphUnion([graph_of("dogs hunt cat", "big_dog eats meat", "cat eats small_grey_mouse", "fish needs sea")])
    lexicon, stemmer = Lexicon(Analyser(["en"], graphs=graphs)), Stemmer.Stemmer("en")
    library = bm25s.BM25()
    library.index(bm25s.tokenize(graphs.sentences(np.arange(4)), stemmer=stemmer), show_progress=False)
    facts, scores = lexicon.bm25(lexicon.known(["dog", "eat", "mous"]))
    expected = library.get_scores(["dog", "eat", "mous"])
    assert facts.tolist() == np.flatnonzero(expected).tolist()
    assert scores == pytest.approx(expected[facts], rel=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_the_lexical_signals_are_as_defined(seed):
    rng, words = np.random.default_rng(seed), ["ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen"]
    names = sorted({"_".join(rng.choice(words, rng.integers(1, 4), replace=False)) for _ in range(30)})
    graphs = GraphUnion([graph_of(*("{} Likes {}".format(*rng.choice(names, 2)) for _ in range(70)))])
    lexicon = Lexicon(Analyser(["en"], graphs=graphs))
    terms = lexicon.known(words[:3])
    found = LexicalSignals(lexicon).of(terms, *lexicon.bm25(terms))
    edges = np.array((lexicon.head, lexicon.tail))[:, ~lexicon.circular].T.tolist()

    def cover(concept):
        own = lexicon.terms_of(concept)
        return lexicon.idf[[term for term in own if term in terms]].sum() / lexicon.idf[own].sum()

    def best_other(concept, but):
        return max([0, *(cover(b) for edge in edges for a, b in (edge, edge[::-1]) if a == concept and b != but)])

    leads_to = found.leads_to(np.arange(len(found.facts)))
    for at, (head, tail) in enumerate(lexicon.ends(found.facts).T.tolist()):
        onward = sum(
            best_other(a, b) ** 2 / max(lexicon.graphs.adjacency.degree[a], 1) ** 0.5
            for a, b in ((head, tail), (tail, head))
        )
        assert found.signals[1:3, at] == pytest.approx([cover(head) ** 2 + cover(tail) ** 2, onward], abs=1e-5)
        if cover(head) != pytest.approx(cover(tail)):
            far, near = sorted((head, tail), key=cover)
            assert (leads_to[at] >= 0) == (best_other(far, near) > 0.99)
            assert leads_to[at] < 0 or (cover(leads_to[at]) > 0.99 and leads_to[at] != near)
    assert (leads_to >= 0).any()


def test_an_edge_between_swapped_words_comes_first_in_either_direction(query):
    triples = ["man HasA dog", "man AtLocation park", "dog AtLocation park", "sad Antonym happy"]
    premise, hypothesis = "A happy man has a dog in the park.", "A sad man has a dog in the park."
    first = query(triples, premise, hypothesis)[0]
    assert (first.sentence, first.side) == ("sad is the opposite of happy", "both")
    assert first.spans == (("premise", 2, 7, "tail", True), ("hypothesis", 2, 5, "head", True))


def test_siblings_are_joined_by_a_path_with_one_reason(query):
    triples = ["man HasA hat", "flute IsA instrument", "piano IsA instrument", "man Plays game"]
    first, second = query(triples, "A man plays the flute.", "A man plays the piano.")[:2]
    assert (first.head, first.side, second.head, second.side) == ("flute", "premise", "piano", "hypothesis")
    assert first.reason == second.reason
    assert first.reason.startswith('a path through "instrument"')


def test_a_fact_that_only_inflects_a_word_and_a_mirror_image_are_left_out(query):
    facts = query(["dogs FormOf dog", "dog IsA animal", "dog Antonym cat", "cat Antonym dog"], "The dogs.", "Dogs.")
    assert sorted(fact.relation for fact in facts) == ["Antonym", "IsA"]


@pytest.mark.parametrize("options", [{}, {"encode_all_up_to": 0}])
def test_a_fact_that_shares_no_word_is_found(options):
    kg = write("kg.csv", "dog,CapableOf,bark\ncat,CapableOf,meow\ncar,HasA,wheel\n")
    assert [fact.sentence for fact in Retriever(kg, **options).query("A puppy woofs.")] == ["dog can bark"]


def test_a_first_answer_encodes_a_shortlist_and_is_what_a_full_cache_gives(fresh_cache):
    graph = graph_of("dog CapableOf bark", *(f"part{n} PartOf engine{n % 50}" for n in range(2100)))
    pairs, options = [("A puppy woofs.", "")], RetrievalOptions(precision="float32")
    cold, warm = Engine([graph], options), Engine([graph], options)
    (first,) = cold.hits(pairs)
    assert cold.graphs.sentences(np.array([first[0].fact])) == ["dog can bark"]
    assert cold.method.vectors.encoded <= 200
    warm.method.vectors.ensure(np.arange(2101))
    assert [hit.fact for hit in warm.hits(pairs)[0]] == [hit.fact for hit in first]


def test_a_large_kg_has_only_the_shortlist_encoded(tiny_encoder):
    graph = graph_of(*(f"dog Likes thing{n}" for n in range(300)), "cat IsA animal")
    engine = Engine([graph], RetrievalOptions(encoder=tiny_encoder, encode_all_up_to=100, shortlist=20))
    assert engine.rows([("A dog.", "thing77")])[0]["knowledge"][0]["tail"] == "thing77"
    assert len(engine.method.vectors.index.missing(np.arange(301))) == 301 - 20


@pytest.mark.parametrize(
    ("name", "file", "least"),
    [("openbookqa", "facts.txt", 0.91), pytest.param("explagraphs", "triples.tsv", 0.55, marks=pytest.mark.slow)],
)
def test_recall_on_real_gold_facts(name, file, least, real_data):
    retriever = Retriever(real_data / "gold" / name / file, precision="float32")
    assert retriever.evaluate(real_data / "gold" / name / "dev.jsonl")["recall@10"] >= least


def test_stop_words_are_joined_only_where_nothing_else_was_swapped(tiny_encoder):
    retriever = Retriever(write("kg.tsv", "up\tAntonym\tdown\n"), encoder=tiny_encoder)
    assert retriever.query("The man walks up the hill", "The man walks down the hill")[0].tail == "down"
    assert retriever.query("The man walks up the hill", "The boy walks down the hill") == []


def test_a_side_names_a_concept_by_an_inflection_and_not_by_a_word_with_its_stem(tiny_encoder):
    retriever = Retriever(write("kg.tsv", "production\tDerivedFrom\tproduce\n"), encoder=tiny_encoder)
    sides = dict(retriever.graph("The products.", "It is produced.").nodes(data="side"))
    assert sides == {"production": "added", "produce": "hypothesis"}


def test_a_fact_between_two_hubs_is_found_though_their_lists_are_cut(tiny_encoder, monkeypatch):
    monkeypatch.setattr(lexicon_module, "_MOST_POSTINGS", 400)
    hubs = [f"{hub} Likes {hub[0]}{n}" for hub in ("ant", "bee") for n in range(500)]
    engine = Engine(
        [graph_of(*hubs, "bee Stings ant", "bee Makes honey")],
        RetrievalOptions(encoder=tiny_encoder, encode_all_up_to=0),
    )
    assert len(engine.method.lexicon.bm25(engine.method.lexicon.known(["ant", "bee"]))[0]) <= 400
    engine.rows(pairs := [("A bee.", "An ant is here now.")])
    ((_, found, _),) = engine.method.candidates(pairs)
    best = found.signals[:, 0].argmax()
    assert engine.graphs.facts(found.facts[best : best + 1])["relation"].to_pylist() == ["Stings"]
    assert found.signals[best, :2] == pytest.approx([1, 2])  # The best by words, with both ends named.


def test_cosines_in_a_narrow_band_are_stretched_to_minilms_scale():
    class Narrow:
        """MiniLM with one long component added to every vector, as e5's have."""

        model, inner = Pinned("narrow", ""), Encoder(pin(DEFAULT_ENCODER), "float32")

        def encode(self, sentences, limit):
            return self.narrowed(torch.from_numpy(self.inner.encode(sentences, limit))).numpy()

        def pieces(self, texts):
            for at, each in self.inner.pieces(texts):
                yield at, replace(each, whole=self.narrowed(each.whole), vectors=self.narrowed(normalize(each.vectors)))

        def narrowed(self, vectors):
            return pad(vectors, (0, 1), value=2) / 5**0.5

    assert calibrate(Narrow()).of(np.array([0.8, 0.9])) == pytest.approx([0, 0.5], abs=0.01)


def test_an_edge_that_its_source_words_is_ranked_by_those_words():
    rows = [
        ("Mira Holt", "Winter Fair", "Mira Holt opens the Winter Fair each year."),
        ("Mira Holt", "Old Mill", "Mira Holt bought the Old Mill in her youth."),
        ("Jun Holt", "Mira Holt", "Jun Holt is the younger sister of Mira Holt."),
    ]
    edges = pd.DataFrame(rows, columns=["source", "target", "description"])
    edges.assign(human_readable_id=range(3), weight=1.0, text_unit_ids="").to_parquet("relationships.parquet")
    (first, *_) = Retriever("relationships.parquet").query(text := "Who is Mira Holt's sister?")
    assert first.head_name == "Jun Holt"
    assert "sister" in [text[span.start : span.end] for span in first.spans]


def test_a_large_job_shortlists_each_pair_once(tiny_encoder, monkeypatch):
    pairs, options = list(dict.fromkeys(sample_pairs()))[:12], {"encoder": tiny_encoder, "encode_all_up_to": 0}
    expected = Retriever(SAMPLE / "everyday.csv", **options).augment(pairs).to_json()
    monkeypatch.setattr("kgnli.retrieval.methods.hybrid.shortlists.IN_MEMORY", 2)
    monkeypatch.setattr("kgnli.retrieval.methods.hybrid.retriever.IN_MEMORY", 2)
    with patch.object(HybridRetriever, "_shortlist", autospec=True, side_effect=HybridRetriever._shortlist) as made:
        assert Retriever(SAMPLE / "everyday.csv", **options).augment(pairs).to_json() == expected
    assert made.call_count == len(pairs)


def test_the_shipped_weights_are_those_of_todays_features():
    for model, features in {"hybrid": WEIGHTED, "relevance": EVIDENCE}.items():
        assert list(default_weights(model)) == list(features)


@pytest.mark.parametrize(
    ("premise", "is_searched"),
    [
        ("When a snake flicks its tongue, it smells the air.", False),
        ("People who hold a snake are careful.", False),
        ("What does a snake flick?", True),
        ("what does a snake flick", True),
        ("What does a snake flick? Choose one.", True),
    ],
)
def test_a_premise_is_searched_for_chains_only_if_it_asks(premise, is_searched, query):
    with patch.object(ChainRetriever, "chains", return_value=(None, None)) as chains:
        assert query(["snake HasA tongue"], premise, "Its tongue.")
    assert chains.called == is_searched
