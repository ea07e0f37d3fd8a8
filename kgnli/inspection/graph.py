"""One example's facts as a graph, for people."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import chain, product
from typing import Any

from Stemmer import Stemmer

from kgnli.kg.text import words
from kgnli.retrieval.augmented.migration import migrated_row
from kgnli.retrieval.facts import ENDS, SIDES

Row = Mapping[str, Any]

ADDED = "added"
_INFLECTION = re.compile(r"(?<=\w{3})(e?s|e?n|e)$")  # What the lemmas of English leave, in other languages too.
_ARTICLE = re.compile(r"^ (the|an?)(?= \S)")


def triples_of(row: Row) -> list[Row]:
    return [fact for fact in row["knowledge"] if fact["relation"] is not None]


def linked_concepts(row: Row, side: str) -> list[str]:
    """Those that this side names, in text order: where a span says so, and wherever it spells out their very name."""
    if f"{side}_linked" in row:
        return list(row[f"{side}_concepts"][: row[f"{side}_linked"]])
    text = f" {' '.join(words(row[side]))} "
    found = []
    for fact in triples_of(row):
        spans = [span for span in fact["spans"] if span["side"] == side and span["whole"]]
        for end in ENDS:
            own = (span for span in spans if span["role"] in (end, "both"))
            found += [(span["start"], fact[end]) for span in own if _names_all_of(fact[end], row[side], span)]
            at = text.find(f" {' '.join(words(fact[end]))} ")
            if at >= 0:
                found.append((at, fact[end]))
    return list(dict.fromkeys(name for _, name in sorted(found)))


def concept_sides(row: Row) -> dict[str, str]:
    """Each concept's `premise`, `hypothesis`, `both` or `added`, the linked ones first.

    A side also names a concept whose words it has in another form, whether or not this retrieval linked them, so that
    two retrievals of one pair agree.
    """
    linked = {side: dict.fromkeys(linked_concepts(row, side)) for side in SIDES}
    texts = {side: _uninflected(row[side]) for side in SIDES}
    sides = {}
    ends = (fact[end] for fact in triples_of(row) for end in ENDS)
    for name in dict.fromkeys(chain(*linked.values(), ends)):
        own = _uninflected(name)
        naming = [side for side in SIDES if name in linked[side] or (own.strip() and own in texts[side])]
        sides[name] = "both" if len(naming) > 1 else next(iter(naming), ADDED)
    return sides


def paths_between(row: Row) -> Iterator[list[Row]]:
    """Edges, then two-step paths, from a concept that only the premise has to one that only the hypothesis has."""
    sides = concept_sides(row)
    reaching: dict[str, dict[str, dict[str, Row]]] = defaultdict(lambda: {side: {} for side in SIDES})
    for fact in triples_of(row):
        for near, far in ((fact["head"], fact["tail"]), (fact["tail"], fact["head"])):
            if sides[near] in SIDES:
                reaching[far][sides[near]].setdefault(near, fact)
    for name, reached in reaching.items():
        if sides[name] == "hypothesis":
            yield from ([fact] for fact in reached["premise"].values())
    for name, reached in reaching.items():
        if sides[name] not in SIDES:
            yield from map(list, product(*(reached[side].values() for side in SIDES)))


def core(row: Row, most: int) -> Row:
    """The row with few enough facts to draw: the paths between the sides, and then the best of the rest."""
    facts = triples_of(row)
    kept: dict[int, Row] = {}
    for group in (*paths_between(row), *([fact] for fact in facts)) if len(facts) > most else (facts,):
        if len(kept) + len(group) <= most:
            kept |= {id(fact): fact for fact in group}
    return {**row, "knowledge": [fact for fact in facts if id(fact) in kept]}


def to_networkx(row: Row) -> Any:
    """A `MultiDiGraph` of a row's triples, keyed by relation. A node's `side` says which text names it, or `added`."""
    import networkx

    row = migrated_row(row)
    graph = networkx.MultiDiGraph(premise=row["premise"], hypothesis=row["hypothesis"])
    graph.add_nodes_from((name, {"side": side}) for name, side in concept_sides(row).items())
    for fact in triples_of(row):
        attributes = {name: fact[name] for name in ("relation", "kg", "side", "reason", "sentence")}
        graph.add_edge(fact["head"], fact["tail"], fact["relation"], weight=float(fact["weight"]), **attributes)
    return graph


def _names_all_of(name: str, text: str, span: Row) -> bool:
    """Retrieval skips stop words, so to it `work` is the whole of `work out`. An alias is no part of the name."""
    stems = _ARTICLE.sub("", _stemmed(name))
    is_alias = _stemmed(text[span["start"] : span["end"]]) not in stems
    return is_alias or _ARTICLE.sub("", _uninflected(name)) in _uninflected(text)


@lru_cache(maxsize=4096)
def _uninflected(text: str) -> str:
    """Unlike a stem, it keeps `content` apart from `contentment`."""
    import simplemma

    lemmas = (simplemma.lemmatize(word, "en").lower() for word in words(text))
    return f" {' '.join(_INFLECTION.sub('', each) for each in lemmas)} "


@lru_cache(maxsize=4096)
def _stemmed(text: str) -> str:
    """A row does not say its language. English rules leave most other words whole, and spans cover the rest."""
    return f" {' '.join(Stemmer('en', 0).stemWords(words(text)))} "
