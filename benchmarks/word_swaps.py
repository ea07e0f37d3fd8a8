"""Synthetic pairs that differ in one word, labelled by rule from WordNet: `python -m benchmarks.word_swaps PAIRS OUT`.

They stand in for Breaking NLI while a model is designed, so that it stays a test set. Each swap is in the KG by
construction, and many are nonsense, so they compare designs and measure nothing else.
"""

import json
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from kg.ingest import load
from kg.options import GraphOptions
from kg.text import WORD, words
from kgnli.inputs import read_pairs
from retrieval.analysis import Analyser

LABELS = {"synonym": "entailment", "hypernym": "entailment", "antonym": "contradiction", "sibling": "contradiction"}
EACH = 750
_USES_OF_A_SWAP = 4
_MOST_SENSES = 8  # A word with more is rarely meant in the sense that the swap needs.


def swaps(wordnet: Path, vocabulary: set[str]) -> dict[str, dict[str, set[str]]]:
    """For each kind, each word's replacements."""
    graph = load("wordnet", wordnet, GraphOptions())
    found: dict[str, dict[str, set[str]]] = {kind: defaultdict(set) for kind in LABELS}
    kinds, senses, children = (
        {"Synonym": "synonym", "IsA": "hypernym", "Antonym": "antonym"},
        defaultdict(set),
        defaultdict(set),
    )
    facts = graph.facts(np.arange(len(graph))).select(["head", "relation", "tail", "head_id", "tail_id"])
    rows = [row for row in zip(*facts.to_pydict().values(), strict=True) if row[0] in vocabulary]
    for head, _, _, sense, _ in rows:
        senses[head].add(sense)
    for head, relation, tail, _, parent in rows:
        if relation == "Antonym" or len(senses[head]) <= _MOST_SENSES:
            if relation in kinds and tail in vocabulary:
                found[kinds[relation]][head].add(tail)
            if relation in ("IsA", "InstanceOf") and parent.endswith("-n"):
                children[parent].add(head)
    for family in children.values():
        for word in family:
            found["sibling"][word] |= family - {word} - found["synonym"][word] - found["hypernym"][word]
    return found


def main(source: Path, output: Path, wordnet: Path = Path("/usr/share/wordnet")) -> None:
    rows = [row for batch in read_pairs(source).batches(4096) for row in batch.to_pylist()]
    vocabulary = {word for row in rows for word in words(f"{row['premise']} {row['hypothesis']}") if len(word) > 2}
    chance, lines = random.Random(0), []
    places = [(text, word) for text in sorted({row["premise"] for row in rows}) for word in WORD.finditer(text)]
    for kind, options in swaps(wordnet, vocabulary - Analyser(["en"]).stop_words).items():
        used: Counter[str] = Counter()
        for text, word in chance.sample(places, len(places)):
            new = sorted(options.get(word[0].lower(), set()) - set(words(text)))
            if new and used[word[0].lower()] < _USES_OF_A_SWAP and used.total() < EACH:
                used[word[0].lower()] += 1
                swapped = text[: word.start()] + chance.choice(new) + text[word.end() :]
                lines.append({"premise": text, "hypothesis": swapped, "label": LABELS[kind], "synthetic": kind})
    output.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
