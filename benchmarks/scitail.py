"""SciTail pairs with facts, for the benchmarks of training."""

from pathlib import Path

from benchmarks.measures import CONCEPTNET, graph
from kgnli import Retriever
from kgnli.embeddings.graph.options import EmbeddingOptions
from kgnli.embeddings.graph.trained import embed
from kgnli.embeddings.graph.triples import named, split

GLOVE = "vectors/glove.6B.50d-subset.txt.gz"


def prepare(data: Path, folder: Path) -> tuple[Path, Path]:
    """The augmented training file and the folder of KG vectors. One epoch will do, as only their size matters here."""
    Retriever(data / CONCEPTNET, "heuristic", k=5).write(
        data / "scitail/train-partial.tsv.gz", folder / "train.parquet"
    )
    (folder / "vectors").mkdir()
    embed(split([named(graph(data, CONCEPTNET))], 0), EmbeddingOptions(epochs=1, eval_triples=1), folder / "vectors")
    return folder / "train.parquet", folder / "vectors"
