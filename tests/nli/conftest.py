import pytest

from kgnli import Retriever
from kgnli.embeddings.graph.options import EmbeddingOptions
from kgnli.embeddings.graph.trained import embed
from kgnli.embeddings.graph.triples import named, split
from kgnli.kg.ingest import load
from kgnli.kg.options import GraphOptions
from kgnli.nli.run import start
from kgnli.retrieval.text.word_pairs import WordPairs
from tests.helpers import SAMPLE, write
from tests.nli import made_up


@pytest.fixture(scope="session")
def task(tmp_path_factory):
    folder = tmp_path_factory.mktemp("task")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return made_up.build(folder)


@pytest.fixture(scope="session")
def few(tmp_path_factory):
    """A folder with a dozen pairs by each kind of retrieval and the KG's vectors; and the KG."""
    folder, kg = tmp_path_factory.mktemp("few"), SAMPLE / "everyday.csv"
    lines = write(folder / "few.jsonl", "\n".join((SAMPLE / "dev.jsonl").read_text().splitlines()[:12]))
    for method in ("heuristic", "subgraph"):
        Retriever(kg, method, lemmas=True).write(lines, folder / f"{method}.parquet")
    graph = load("everyday", kg, GraphOptions())
    (folder / "vectors").mkdir()
    embed(split([named(graph)], 0), EmbeddingOptions(dim=8, epochs=3), folder / "vectors")
    return folder, graph


@pytest.fixture
def fit(few, tiny_encoder):
    folder, graph = few

    def trained(model, epochs=2, **options):
        options = made_up.small(model, tiny_encoder, epochs=epochs, **options)
        files = {
            "train": folder / ("subgraph.parquet" if options.condition.form == "concepts" else "heuristic.parquet")
        }
        trainer, splits = start(
            options, files, folder / "vectors", WordPairs(graph) if getattr(options, "wordnet", None) else None
        )
        trainer.fit()
        return trainer.model, splits["train"].group(0)

    return trained
