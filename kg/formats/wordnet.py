"""WordNet's `dict/` folder, as triples between lemmas under ConceptNet's relation names."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple

from kgnli.io.errors import InputError, excerpt
from kgnli.io.sources import Source
from kgnli.kg.edges import Edge
from kgnli.kg.formats.base import Format, Reading

# Hyponyms, and the other pointers not listed, only mirror one of these.
RELATIONS = {
    "@": "IsA", "@i": "InstanceOf", "!": "Antonym", "#p": "PartOf", "#m": "MemberOf", "%s": "MadeOf", "*": "Entails",
    ">": "Causes", "&": "SimilarTo", "$": "SimilarTo", "^": "RelatedTo", "=": "RelatedTo", "+": "RelatedTo",
    "\\": "DerivedFrom", "<": "FormOf", ";c": "HasContext", ";r": "HasContext", ";u": "HasContext",
}  # fmt: skip
_FILES = ("data.noun", "data.verb", "data.adj", "data.adv")


class _Pointer(NamedTuple):
    relation: str
    target: str
    source_word: int  # From 1; 0 is the whole synset.
    target_word: int


def _synsets(source: Source) -> Iterator[tuple[str, list[str], list[_Pointer]]]:
    for number, line in enumerate(source.lines(), 1):
        if line.startswith("  ") or not line.strip():  # The licence is indented.
            continue
        body, bar, _ = line.partition(" |")
        cells = body.split()
        try:
            end = 4 + 2 * int(cells[3], 16)
            lemmas = [re.sub(r"\((a|p|ip)\)$", "", lemma) for lemma in cells[4:end:2]]
            fields = [cells[at : at + 4] for at in range(end + 1, end + 1 + 4 * int(cells[end]), 4)]
            pointers = [
                _Pointer(RELATIONS[symbol], _id(offset, kind), int(words[:2], 16), int(words[2:], 16))
                for symbol, offset, kind, words in fields
                if symbol in RELATIONS
            ]
        except (IndexError, ValueError):
            bar = ""
        if not bar:
            cause = f"{excerpt(line.strip())} is no WordNet synset"
            raise InputError(cause, "Use the files as published.", file=source, line=number)
        yield _id(cells[0], cells[2]), lemmas, pointers


def _id(offset: str, kind: str) -> str:
    return f"{offset}-{'a' if kind == 's' else kind}"


def _chosen(lemmas: list[str], word: int) -> list[str]:
    return lemmas[word - 1 : word] if word else lemmas


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    lemmas_of = {synset: lemmas for source in files for synset, lemmas, _ in _synsets(source)}
    kinds = {synset[-1] for synset in lemmas_of}
    reading.notes.append(f"{len(lemmas_of):,} synsets")
    # Nouns first, for the preview's sake.
    for source in sorted(files, key=lambda source: source.name.name != "data.noun"):
        for synset, lemmas, pointers in _synsets(source):
            for relation, target, source_word, target_word in pointers:
                if target in lemmas_of:
                    for head, tail in product(_chosen(lemmas, source_word), _chosen(lemmas_of[target], target_word)):
                        yield Edge(head, relation, tail, 1.0, synset, target)
                elif target[-1] in kinds:
                    cause = f"the synset {synset} points to {target}, which is missing"
                    raise InputError(cause, "Use all the files of one release, whole.", file=source)
                else:
                    reading.dropped["pointer into an absent file"] += 1
            for head, tail in permutations(lemmas, 2):
                yield Edge(head, "Synonym", tail, 1.0, synset, synset)


FORMAT = Format("wordnet", lambda source: source.name.name in _FILES, _read, "WordNet licence", exclusive=True)
