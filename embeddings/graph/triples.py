"""The triples to embed: chosen from KGs, joined on names, numbered and split."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kgnli.io.hashes import hash_value
from kgnli.kg.arrays import NO_ID, Ids
from kgnli.kg.store import Graph

SMALLEST_PART = 10  # Fewer dev or test triples than this measure nothing.


@dataclass(frozen=True)
class Triples:
    """`train`, `dev` and `test` are (n, 3) arrays of head, relation and tail ids. Every id occurs in `train`."""

    entities: list[str]
    relations: list[str]
    train: Ids
    dev: Ids
    test: Ids

    @property
    def all(self) -> Ids:
        return np.concatenate((self.train, self.dev, self.test))

    def hash(self) -> str:
        parts = [hashlib.sha256(part.tobytes()).hexdigest() for part in (self.train, self.dev, self.test)]
        return hash_value([self.entities, self.relations, parts])


def named(graph: Graph, rows: Ids | None = None) -> pa.Table:
    """The head, relation and tail names of those rows (all by default) that are triples."""
    rows = np.arange(len(graph)) if rows is None else rows
    rows = rows[graph.relation[rows] != NO_ID]
    return pa.table(
        {
            "head": graph.concepts.take(graph.head[rows]),
            "relation": pa.array(graph.relations, pa.large_string()).take(graph.relation[rows]),
            "tail": graph.concepts.take(graph.tail[rows]),
        }
    )


def split(tables: Sequence[pa.Table], seed: int, given: tuple[pa.Table, pa.Table] | None = None) -> Triples:
    """81/9/10 at random, or with the `given` dev and test triples held out.

    Given triples with a name that training never sees cannot be ranked, and are left out.
    """
    table = pa.concat_tables(tables)
    entities = pc.unique(pa.chunked_array(table["head"].chunks + table["tail"].chunks, pa.large_string())).sort()
    relations = pc.unique(table["relation"]).sort()

    def numbered(table: pa.Table) -> Ids:
        vocabularies = {"head": entities, "relation": relations, "tail": entities}
        ids = np.stack([pc.index_in(table[end], names).fill_null(NO_ID) for end, names in vocabularies.items()], axis=1)
        return np.unique(ids[(ids != NO_ID).all(axis=1)].astype(np.int64), axis=0)

    triples = numbered(table)
    parts = _given_split(triples, *map(numbered, given)) if given else random_split(triples, seed)
    if min(map(len, parts[1:])) < SMALLEST_PART:
        parts = triples, triples[:0], triples[:0]
    return Triples(entities.to_pylist(), relations.to_pylist(), *parts)


def is_among(triples: Ids, others: Ids) -> NDArray[np.bool_]:
    shape = np.concatenate((triples, others)).max(axis=0, initial=0) + 1
    return np.isin(np.ravel_multi_index(tuple(triples.T), shape), np.ravel_multi_index(tuple(others.T), shape))


def _covering(triples: Ids) -> NDArray[np.bool_]:
    """Marks the first triple of each entity and relation."""
    first = np.zeros(len(triples), bool)
    first[np.unique(triples[:, [0, 2]], return_index=True)[1] // 2] = True
    first[np.unique(triples[:, 1], return_index=True)[1]] = True
    return first


def random_split(triples: Ids, seed: int, share: float = 0.19) -> tuple[Ids, Ids, Ids]:
    """`share` is held out. A sparse graph may have less to spare; dev and test then shrink in step."""
    generator = np.random.default_rng(seed)
    triples = generator.permutation(triples)
    spare = generator.permutation(np.flatnonzero(~_covering(triples)))[: round(share * len(triples))]
    dev, test = np.split(spare, [round(len(spare) * 9 / 19)])
    return np.delete(triples, spare, axis=0), triples[dev], triples[test]


def _given_split(triples: Ids, dev: Ids, test: Ids) -> tuple[Ids, Ids, Ids]:
    held = is_among(triples, np.concatenate((dev, test)))
    ordered = np.concatenate((triples[~held], triples[held]))
    train = ordered[_covering(ordered) | (np.arange(len(ordered)) < (~held).sum())]
    return train, dev[~is_among(dev, train)], test[~is_among(test, train)]
