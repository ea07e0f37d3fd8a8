"""LightRAG's working folder, where one GraphML file stands among caches and vectors."""

from kgnli.kg.formats import graphml
from kgnli.kg.formats.base import Format

FORMAT = Format(
    "lightrag",
    lambda source: source.name.name == "graph_chunk_entity_relation.graphml",
    graphml.FORMAT.read,
    exclusive=True,
)
