import gzip
import re
from functools import cache

import numpy as np
import pytest
import torch
from bm25s.stopwords import STOPWORDS_EN_PLUS

from kgnli import KG, Retriever
from kgnli.embeddings.text.hub import DEFAULT_ENCODER
from tests.helpers import write


def slow_reading(facts):
    """Section 6.1.1 of the thesis, one sentence and one window at a time, sharing no code with the product."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(DEFAULT_ENCODER), AutoModel.from_pretrained(DEFAULT_ENCODER)

    @cache
    def last_layer(text, cut):
        with torch.no_grad():
            tokens = tokenizer(text, truncation=True, max_length=cut, return_tensors="pt")
            return model(**tokens).last_hidden_state[0].double().numpy()

    def cosine(a, b):
        return a @ b / np.linalg.norm(a) / np.linalg.norm(b)

    def retrieve(*sides):
        best = {}
        for side in sides:
            words = set(re.findall(r"[^\W_]+", side.lower())) - set(STOPWORDS_EN_PLUS)
            candidates = [sentence for head, sentence in facts if words & set(re.findall(r"[^\W_]+", head))]
            pieces = last_layer(side, 512)[1:-1]
            windows = [pieces[at : at + n] for n in (2, 3, 4) for at in range(len(pieces) - n + 1)] + [pieces]
            for window in windows if candidates else []:
                scores = {each: cosine(window.mean(0), last_layer(each, 64).mean(0)) for each in candidates}
                winner = max(scores, key=scores.get)
                best[winner] = max(scores[winner], best.get(winner, -1))
        return sorted(best.items(), key=lambda item: -item[1])

    return retrieve


def test_it_equals_a_slow_reading_of_the_thesis_on_real_facts(real_data):
    with gzip.open(real_data / "conceptnet/assertions-en-subset.csv.gz", "rt") as file:
        lines = list(file)[::20]
    facts = []
    for _, relation, *ends, _ in (line.split("\t") for line in lines):
        head, tail = (end.split("/")[3].replace("_", " ") for end in ends)
        if head != tail:
            facts.append((head, f"{head} {re.sub('(?<=[a-z])(?=[A-Z])', ' ', relation.split('/')[-1]).lower()} {tail}"))
    with gzip.open(real_data / "scitail/scitail_1.0_dev.tsv.gz", "rt") as file:
        pairs = [tuple(line.split("\t")[:2]) for line in list(file)[:12]]
    kg = KG(write("facts.csv", "".join(lines)), sentences="thesis")
    fast = Retriever(kg, "contextual", k=100, precision="float32").augment(pairs)
    slow = slow_reading(facts)
    for pair, knowledge in zip(pairs, fast["knowledge"], strict=True):
        sentences, scores = zip(*slow(*pair), strict=True)
        assert tuple(fact["sentence"] for fact in knowledge) == sentences
        assert [fact["score"] for fact in knowledge] == pytest.approx(scores, abs=1e-5)


def test_equal_sentences_go_to_the_lower_id_and_sides_merge(tiny_encoder):
    kg = write("kg.tsv", "dog\tis-a\tanimal\ndog\tIsA\tanimal\nfrog\teat\tfly\n")
    facts = Retriever(kg, "contextual", encoder=tiny_encoder).query("a dog", "the dog, frog")
    assert (0, "both") in [(fact.triple_id, fact.side) for fact in facts]
    assert 1 not in [fact.triple_id for fact in facts]


def test_only_reachable_facts_are_encoded(tiny_encoder, fresh_cache):
    kg = write("kg.tsv", "dog\tIsA\tanimal\nhot dog\tIsA\tfood\ncat\tChases\tdog\n")
    retriever = Retriever(kg, "contextual", encoder=tiny_encoder)
    retriever.augment([("a dog", "dog"), ("the dog", "animal")])
    assert retriever.engine.method.vectors.encoded == 2


def test_it_ranks_by_the_thesiss_wording_though_it_shows_english(tiny_encoder):
    source = write("kg.tsv", "birds\tHasA\twings\nbirds\tIsA\tanimal\nbirds\tAtLocation\tsky\n")
    english, thesis = (
        Retriever(KG(source, sentences=wording), "contextual", encoder=tiny_encoder).query("Two birds fly in the sky.")
        for wording in ("english", "thesis")
    )
    assert [(fact.triple_id, fact.score) for fact in english] == [(fact.triple_id, fact.score) for fact in thesis]
    assert {fact.sentence for fact in english}.isdisjoint(fact.sentence for fact in thesis)
