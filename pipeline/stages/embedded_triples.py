"""The part of the KGs that a retrieval's data touches, which is the part worth embedding."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from kgnli.kg.arrays import NO_ID, Ids, distinct
from kgnli.kg.store import Graph
from kgnli.kg.text import WHOLE_NAME
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.facts import SIDES
from kgnli.retrieval.text.analyser import Analyser

_COLUMNS = (*SIDES, "knowledge.list.element.kg", "knowledge.list.element.triple_id")


def triples_to_embed(
    graphs: Sequence[Graph], analyser: Analyser, augmented: Iterable[Path]
) -> tuple[list[Ids], set[str]]:
    """Each graph's rows, and the concepts that were retrieved or linked.

    The rows are those with a word of the data in their head, those retrieved, and those of any linked concept that
    would otherwise be left out.
    """
    words: set[str] = set()
    concepts: set[str] = set()
    chosen = [np.zeros(len(graph), bool) for graph in graphs]
    for file in map(pq.ParquetFile, augmented):
        listed = [f"{side}_concepts" for side in SIDES if f"{side}_concepts" in file.schema_arrow.names]
        for group in range(file.num_row_groups):
            rows = file.read_row_group(group, [*_COLUMNS, *listed])
            words |= analyser.vocabulary(text for side in SIDES for text in rows[side].to_pylist())
            concepts.update(name for column in listed for name in pc.list_flatten(rows[column]).unique().to_pylist())
            facts = rows["knowledge"].combine_chunks().flatten()
            for graph, mask in zip(graphs, chosen, strict=True):
                mask[facts.field("triple_id").filter(pc.equal(facts.field("kg"), graph.name)).to_numpy()] = True
    for graph, mask in zip(graphs, chosen, strict=True):
        concepts.update(graph.concepts.take(_ends(graph, mask)).to_pylist())
    for graph, mask in zip(graphs, chosen, strict=True):
        mask[GraphUnion([graph]).with_head_words(word for word in words if not word.startswith(WHOLE_NAME))] = True
        known = pc.index_in(pa.array(concepts, graph.concepts.type), graph.concepts).drop_null().to_numpy()
        left_out = np.setdiff1d(known, _ends(graph, mask))
        mask |= np.isin(graph.head, left_out) | np.isin(graph.tail, left_out)
    return [np.flatnonzero(mask) for mask in chosen], concepts


def _ends(graph: Graph, mask: np.ndarray) -> Ids:
    triples = mask & (graph.relation != NO_ID)
    return distinct(graph.head[triples], graph.tail[triples])
