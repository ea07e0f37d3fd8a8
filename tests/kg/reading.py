"""What a source's store holds, and the facts that most of these tests' files hold."""

from collections import Counter
from types import SimpleNamespace

import numpy as np

from tests.helpers import read_graph, write

FACTS = [("bicycle", "has_part", "wheel"), ("bicycle", "made_of", "steel"), ("canoe", "made_of", "birch")]


def read(path, **options):
    graph = read_graph(path, **options)
    rows = graph.facts(np.arange(len(graph))).drop_columns("triple_id").to_pylist()
    edges = [
        SimpleNamespace(**row | {"attributes": {each["name"]: each["value"] for each in row["attributes"]}})
        for row in rows
    ]
    entities = [graph.entity(node) for node in range(len(graph.nodes)) if graph.has_id(node)]
    return SimpleNamespace(
        graph=graph,
        format=graph.manifest["format"],
        edges=edges,
        facts=sorted({(edge.head, edge.relation, edge.tail) for edge in edges if edge.relation}),
        links=sorted(
            {
                (edge.head, edge.relation, edge.tail)
                for row, edge in enumerate(edges)
                if edge.relation and not graph.value(row)
            }
        ),
        sentences=[edge.sentence for edge in edges],
        entities={entity.name: entity for entity in entities},
        dropped=Counter(graph.manifest["dropped"]),
        warnings=" ".join(graph.manifest["warnings"]),
    )


def folder(files, name="kg"):
    for file, text in files.items():
        write(f"{name}/{file}", text)
    return name


def lines(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)
