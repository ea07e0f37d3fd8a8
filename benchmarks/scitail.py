"""SciTail pairs with facts, for the benchmarks of training."""

from pathlib import Path

from benchmarks.measuring import CONCEPTNET, graph
from embeddings.graph.embedding import embed
from embeddings.graph.options import EmbeddingOptions
from embeddings.graph.triples import named, split
from kgnli import Retriever

GLOVE = "vectors/glove.6B.50d-subset.txt.gz"


def prepare(data: Path, folder: Path) -> tuple[Path, Path]:
    """The augmented training file and the folder of KG vectors. One epoch will do, as only their size matters here."""
    Retriever(data / CONCEPTNET, "heuristic", k=5).write(
        data / "scitail/train-partial.tsv.gz", folder / "train.parquet"
    )
    (folder / "vectors").mkdir()
    embed(split([named(graph(data, CONCEPTNET))], 0), EmbeddingOptions(epochs=1, eval_triples=1), folder / "vectors")
    return folder / "train.parquet", folder / "vectors"
