"""Synthetic pairs that swap a noun for a broader one, with and without negation, labelled by rule from WordNet.

    python -m benchmarks.negated_pairs PAIRS TRAINING_PAIRS OUT

The sentences come from PAIRS. Neither swapped noun occurs in TRAINING_PAIRS, so only a fact can tell the direction.
Half of the pairs are entailments. Each swap is in WordNet by construction, and many make little sense.
"""

import json
import random
import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.word_swaps import first_senses
from kgnli.kg.ingest import load
from kgnli.kg.options import GraphOptions
from kgnli.kg.text import words
from kgnli.retrieval.inputs import read_pairs

SWAPS = 300
_FRAME = re.compile(r"([\w ]+ (?:is|are)) (\w+ing(?: \w+)? (?:a|the)) \w+\.")


def sentences(source: Path) -> set[str]:
    batches = read_pairs(source).batches(4096)
    return {text for batch in batches for side in ("premise", "hypothesis") for text in batch[side].to_pylist()}


def broader_nouns(wordnet: Path, known: set[str]) -> list[tuple[str, str]]:
    """Nouns that are not `known`, one to three steps apart in their commonest senses."""
    graph, parents, nouns = load("wordnet", wordnet, GraphOptions()), defaultdict(set), defaultdict(set)
    facts = graph.facts(np.arange(len(graph))).select(["relation", "head_id", "tail_id"])
    for relation, sense, parent in zip(*facts.to_pydict().values(), strict=True):
        if relation == "IsA":
            parents[sense].add(parent)
    for word, senses in first_senses(wordnet).items():
        for sense in senses if word.isalpha() and known.isdisjoint((word, f"{word}s")) else ():
            nouns[sense].update([word] if sense.endswith("-n") else [])
    found = set()
    for sense, narrow in list(nouns.items()):
        level = {sense}
        for _ in range(3):
            level = set().union(*(parents[each] for each in level))
            found |= {(word, broad) for word in narrow for above in level for broad in nouns.get(above, ())}
    return sorted(found)


def main(source: Path, training: Path, output: Path, wordnet: Path = Path("/usr/share/wordnet")) -> None:
    rng, lines = random.Random(0), []
    frames = [frame.groups() for frame in map(_FRAME.fullmatch, sorted(sentences(source))) if frame]
    known = {word for text in sentences(training) for word in words(text)}
    for nouns in rng.sample(broader_nouns(wordnet, known), SWAPS):
        subject, verb = rng.choice(frames)
        for negation, labels in (("", ("entailment", "neutral")), (" not", ("neutral", "entailment"))):
            texts = [f"{subject}{negation} {verb} {noun}." for noun in nouns]
            for (premise, hypothesis), label in zip((texts, texts[::-1]), labels, strict=True):
                lines.append({"premise": premise, "hypothesis": hypothesis, "label": label, "negated": bool(negation)})
    output.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
