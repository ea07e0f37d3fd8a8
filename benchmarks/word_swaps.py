"""Synthetic pairs that differ in one word, labelled by rule from WordNet.

    python -m benchmarks.word_swaps PAIRS VECTORS OUT

They stand in for Breaking NLI while a model is designed, so that it stays a test set. Each swap is in the KG by
construction, and some are nonsense, so they compare designs and measure nothing else.
"""

import json
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from kgnli.embeddings.vectors import read_word_vectors
from kgnli.io.sources import Source
from kgnli.kg.ingest import load
from kgnli.kg.options import GraphOptions
from kgnli.kg.text import WORD, words
from kgnli.retrieval.inputs import read_pairs
from kgnli.retrieval.text.analyser import Analyser

# Two words have the first of these kinds that fits them.
LABELS = {
    "antonym": "contradiction",
    "synonym": "entailment",
    "hypernym": "entailment",
    "sibling": "contradiction",
    "cousin": "contradiction",
}
EACH = 500
_USES_OF_A_WORD = 4
_LEAST_COSINE = 0.65  # Words that are used alike make a natural swap, and one that vectors alone cannot judge.

Related = dict[str, set[str]]


def first_senses(wordnet: Path) -> Related:
    """Each word's commonest synset as a noun and as an adjective, which WordNet's index lists first."""
    senses: Related = defaultdict(set)
    for name in ("index.noun", "index.adj"):
        for line in (wordnet / name).read_text(encoding="utf-8").splitlines():
            if not line.startswith(" "):
                word, kind, count, *rest = line.split()
                senses[word].add(f"{rest[-int(count)]}-{kind}")
    return senses


def swaps(wordnet: Path, vocabulary: set[str]) -> dict[str, Related]:
    """For each kind, each word's replacements."""
    graph = load("wordnet", wordnet, GraphOptions())
    antonyms: Related = defaultdict(set)
    parents: Related = defaultdict(set)
    facts = graph.facts(np.arange(len(graph))).select(["head", "relation", "tail", "head_id", "tail_id"])
    for head, relation, tail, sense, parent in zip(*facts.to_pydict().values(), strict=True):
        if relation in ("IsA", "InstanceOf"):
            parents[sense].add(parent)
        elif relation == "Antonym":
            antonyms[head].add(tail)
    levels = [{word: own for word, own in first_senses(wordnet).items() if word in vocabulary}]
    for _ in range(2):
        levels.append({word: set().union(*(parents[sense] for sense in own)) for word, own in levels[-1].items()})

    def meeting(ours: int, theirs: int) -> Related:
        """The words that reach one synset, by so many steps up from each."""
        under: Related = defaultdict(set)
        for word, own in levels[theirs].items():
            for sense in own:
                under[sense].add(word)
        return {word: set().union(*(under[sense] for sense in own)) for word, own in levels[ours].items()}

    found = {"antonym": antonyms, "synonym": meeting(0, 0), "hypernym": meeting(1, 0), "hyponym": meeting(0, 1)}
    found |= {"sibling": meeting(1, 1), "cousin": meeting(2, 2)}
    taken: Related = defaultdict(set)
    for options in found.values():
        for word in options:
            options[word] = options[word] & vocabulary - taken[word]
            taken[word] |= options[word]
    return {kind: found[kind] for kind in LABELS}


def main(source: Path, vectors: Path, output: Path, wordnet: Path = Path("/usr/share/wordnet")) -> None:
    rows = [row for batch in read_pairs(source).batches(4096) for row in batch.to_pylist()]
    seen = {word for row in rows for word in words(f"{row['premise']} {row['hypothesis']}") if len(word) > 2}
    table = read_word_vectors(Source(vectors), seen)
    unit = dict(zip(table.names, table.values / np.linalg.norm(table.values, axis=1, keepdims=True), strict=True))
    rng, lines = random.Random(0), []
    places = [(text, word) for text in sorted({row["premise"] for row in rows}) for word in WORD.finditer(text)]
    for kind, options in swaps(wordnet, seen.intersection(unit) - Analyser(["en"]).stop_words).items():
        used: Counter[str] = Counter()
        for text, place in rng.sample(places, len(places)):
            word = place[0].lower()
            if used[word] < _USES_OF_A_WORD and used.total() < EACH:
                others = options.get(word, set()) - set(words(text))
                if new := sorted(other for other in others if unit[other] @ unit[word] >= _LEAST_COSINE):
                    used[word] += 1
                    swapped = text[: place.start()] + rng.choice(new) + text[place.end() :]
                    lines.append({"premise": text, "hypothesis": swapped, "label": LABELS[kind], "synthetic": kind})
    output.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
