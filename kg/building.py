"""From a stream of edges to a graph store: normalising, merging and sorting."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kg.formats.base import Edge
from kg.store import NO_ID, Ids, write_strings
from kg.text import concept_name, tidy, words


def clean(edges: Iterable[Edge], dropped: Counter[str]) -> Iterator[Edge]:
    """Edges with normal names and both ids, less the empty ones and the self-loops."""
    for head, relation, tail, weight, head_id, tail_id in edges:
        name = concept_name(head)
        if relation is None or tail is None:
            if name:
                yield Edge(name, None, None, weight, tidy(head))
            continue
        other, relation = concept_name(tail), relation if relation.isalpha() and relation.isascii() else tidy(relation)
        if not (name and relation and other):
            dropped["empty cell"] += 1
        elif name == other:
            dropped["self-loop"] += 1
        else:
            yield Edge(name, relation, other, weight, head_id or head.strip(), tail_id or tail.strip())


class _Names(dict[str | None, int]):
    """Numbers strings as they come."""

    def __init__(self) -> None:
        super().__init__({None: NO_ID})

    def __missing__(self, name: str) -> int:
        self[name] = len(self) - 1
        return self[name]

    def ordered(self, *columns: Ids) -> tuple[list[str], list[Ids]]:
        """The strings that these columns use, sorted, and the columns renumbered to match."""
        names = [name for name in self if name is not None]
        used = np.zeros(len(names) + 1, bool)  # The last place stands for NO_ID.
        for column in columns:
            used[column] = True
        order = sorted(np.flatnonzero(used[:-1]).tolist(), key=names.__getitem__)
        rank = np.full(len(names) + 1, NO_ID, np.int32)
        rank[order] = np.arange(len(order))
        return [names[at] for at in order], [rank[column] for column in columns]


def write_arrays(edges: Iterable[Edge], folder: Path) -> dict[str, Any]:
    """Store clean edges in `folder`. Returns the counts and the relations' names."""
    concept_ids, relation_ids, spelling_ids = _Names(), _Names(), _Names()
    ids, weights = array("i"), array("f")
    for edge in edges:
        ids.extend(
            (
                concept_ids[edge.head],
                relation_ids[edge.relation],
                concept_ids[edge.tail],
                spelling_ids[edge.head_id],
                spelling_ids[edge.tail_id],
            )
        )
        weights.append(edge.weight)
    raw, weight = np.asarray(ids).reshape(-1, 5).T, np.asarray(weights) + np.float32(0)  # -0.0 becomes 0.0.
    concepts, (head, tail) = concept_ids.ordered(raw[0], raw[2])
    relations, (relation,) = relation_ids.ordered(_one_case(relation_ids, raw[1]))
    _, spelled = spelling_ids.ordered(raw[3], raw[4])

    # Of duplicates the heaviest stays, and of those the first by spelling, so the file's order changes nothing.
    order = np.lexsort((spelled[1], spelled[0], -weight, tail, relation, head))
    triples = np.stack((head, relation, tail))[:, order]
    kept = order[np.diff(triples, prepend=-2).any(axis=0)]
    head, relation, tail = head[kept], relation[kept], tail[kept]
    spellings, (head_spelling, tail_spelling) = spelling_ids.ordered(raw[3][kept], raw[4][kept])

    linked = np.flatnonzero(relation != NO_ID)
    link_keys = head[linked].astype(np.int64) * len(concepts) + tail[linked]
    by_link = np.argsort(link_keys, kind="stable")
    head_words, word_start, word_concepts = _index_words(concepts, np.unique(head))
    arrays: dict[str, NDArray[Any]] = {
        "head": head,
        "relation": relation,
        "tail": tail,
        "weight": weight[kept],
        "head_spelling": head_spelling,
        "tail_spelling": tail_spelling,
        "head_start": np.searchsorted(head, np.arange(len(concepts) + 1)),
        "word_start": word_start,
        "word_concepts": word_concepts,
        "link_keys": link_keys[by_link],
        "link_rows": linked[by_link].astype(np.int32),
    }
    for name, values in arrays.items():
        np.save(folder / f"{name}.npy", values)
    for name, strings in (("concepts", concepts), ("spellings", spellings), ("words", head_words)):
        write_strings(folder / f"{name}.arrow", strings)
    return {
        "facts": len(kept),
        "sentences": len(kept) - len(linked),
        "concepts": len(np.union1d(head[linked], tail[linked])),
        "duplicates": len(order) - len(kept),
        "relations": relations,
    }


def _one_case(names: _Names, relations: Ids) -> Ids:
    """`IsA` and `ISA` are one relation, under its commonest spelling."""
    counts = np.bincount(relations[relations != NO_ID], minlength=len(names))
    spellings = sorted((counts[at], name, at) for name, at in names.items() if name is not None)
    commonest = {name.lower(): at for _, name, at in spellings}
    return np.array([*(commonest[name.lower()] for name in names if name is not None), NO_ID]).take(relations)


def _index_words(concepts: list[str], heads: Ids) -> tuple[list[str], Ids, Ids]:
    """For each word, the heads that hold it, in CSR form."""
    word_ids, found, holders = _Names(), array("i"), array("i")
    for concept in heads.tolist():
        for word in set(words(concepts[concept])):
            found.append(word_ids[word])
            holders.append(concept)
    names, (word_of,) = word_ids.ordered(np.asarray(found))
    order = np.argsort(word_of, kind="stable")
    return names, np.searchsorted(word_of[order], np.arange(len(names) + 1)), np.asarray(holders)[order]
