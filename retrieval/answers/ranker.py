"""What `kgnli fit` learns of one graph: which words call for which step. It adds to a query's score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from kgnli.io.errors import InputError
from kgnli.kg.arrays import NO_ID, Ids
from kgnli.kg.text import relation_key
from kgnli.retrieval.answers.graph import QueryGraph
from kgnli.retrieval.answers.moves import Moves
from kgnli.retrieval.answers.question import Question
from kgnli.retrieval.answers.roles import Role
from kgnli.retrieval.fitted import TABLE, read_fitted
from kgnli.retrieval.text.analyser import Analyser

_SLOTS = 3  # A step's places in a query: first, last and any.
_ENDINGS = 6  # One to three steps, and whether the last of them leads to the answer.
_AROUND_A_NAME = 20  # Words.


@dataclass(frozen=True)
class Ranker:
    """A row of `table` is for a word or two of the question. Its columns are those that `columns_of` gives."""

    grams: Mapping[str, int]
    table: np.ndarray
    known: Ids  # Each arc's number among those learnt, or 0.
    without_topic: bool = False  # The examples leave the name that a question starts at out of its answers.

    def sums(self, grams: Sequence[str]) -> np.ndarray:
        """Of these grams' rows, and then a 0 for no column."""
        return np.append(self.table[sorted({self.grams[gram] for gram in grams if gram in self.grams})].sum(axis=0), 0)


def grams_of(question: Question, topic: int, analyser: Analyser) -> list[str]:
    """The words around the name that a query starts at: alone, in twos and by their side of it."""
    name = range(0) if topic == NO_ID else question.mentions[topic].tokens
    words = [(at, token.text) for at, token in enumerate(question.tokens) if token.text[0].isalnum()]
    before = analyser.stems([word for at, word in words if at < name.start][-_AROUND_A_NAME:])
    after = analyser.stems([word for at, word in words if at >= name.stop][:_AROUND_A_NAME])
    stems = ["^", *before, "_", *after, "$"]
    content = [each for each in stems if each not in analyser.stop_words]
    pairs = [*(f"{a} {b}" for a, b in pairwise(stems)), *(f"{a}…{b}" for a, b in pairwise(content))]
    grams = [*stems, *pairs, *(f"_…{each}" for each in after)]
    return [f"no name: {gram}" for gram in grams] if topic == NO_ID else grams


def columns_of(moves: Moves, hops: int, graph: QueryGraph, known: Ids) -> Ids:
    """Four for each move, when it follows this many steps. NO_ID stands for none."""
    is_asked = np.isin(moves.role, (Role.ASK, Role.ASK_OF_NAME, Role.ASK_BACK))
    is_ending = (moves.role >= Role.ASK) & (moves.role <= Role.WHETHER)
    ending = np.where(is_asked, 2 * min(hops, 2), 2 * np.clip(hops - 1, 0, 2) + 1)
    step = _ENDINGS + _SLOTS * known[graph.arc[moves.step]]
    has_step = (moves.step != NO_ID) & ~np.isin(moves.role, (Role.NOT, Role.LIST, Role.COUNT))
    wanted = np.column_stack((is_ending, has_step & (hops == 0), has_step & is_ending, has_step))
    return np.where(wanted, np.column_stack((ending, step, step + 1, step + 2)), NO_ID)


def arcs_in(columns: Ids) -> Ids:
    """Of columns of a table that has every arc."""
    return (columns[columns >= _ENDINGS] - _ENDINGS) // _SLOTS - 1


def renumbered(columns: Ids, known: Ids) -> Ids:
    """From a table that has every arc to one that has those that are known."""
    found = columns.copy()
    of_steps = columns >= _ENDINGS
    found[of_steps] = _ENDINGS + _SLOTS * known[arcs_in(columns)] + (columns[of_steps] - _ENDINGS) % _SLOTS
    return found


def width_for(arcs: int) -> int:
    return _ENDINGS + _SLOTS * (arcs + 1)


def read_ranker(folder: Path, graph: QueryGraph) -> Ranker | None:
    """The KG's relations need not be all or only those that it was fitted on."""
    stored = read_fitted(folder).get("chains")
    if not stored:
        return None
    numbers = {name: at for at, name in enumerate(stored["steps"], 1)}
    known = np.array([numbers.get(name, 0) for name in _arc_names(graph)])
    if not known.any():
        cause = "this ranker was fitted on a KG that has none of these relations"
        raise InputError(cause, "Fit one for this KG with `kgnli fit`.", file=folder)
    grams = {gram: at for at, gram in enumerate(stored["grams"])}
    table = np.load(folder / TABLE)
    if "weights" in stored:  # Format 1 also has weights of path features, and an offset that balances them.
        table[grams["^"], :_ENDINGS] -= table[grams["^"], :_ENDINGS].mean()
    return Ranker(grams, table, known, stored.get("without_topic", False))


def write_ranker(ranker: Ranker, folder: Path, graph: QueryGraph) -> dict[str, Any]:
    """Writes the table, and returns the rest."""
    np.save(folder / TABLE, ranker.table)
    learnt = {number: name for name, number in zip(_arc_names(graph), ranker.known.tolist(), strict=True) if number}
    return {
        "steps": [learnt[number] for number in sorted(learnt)],
        "grams": list(ranker.grams),
        "without_topic": ranker.without_topic,
    }


def _arc_names(graph: QueryGraph) -> list[str]:
    names = [
        relation_key(each.name) + f" {each.origin} {each.of}" * (each.origin != "relation") for each in graph.predicates
    ]
    return [f"{'<' * is_back}{name}" for name in names for is_back in (0, 1)]
