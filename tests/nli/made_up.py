"""A task whose label only the facts reveal: the relation between two words that say nothing themselves."""

import random
from pathlib import Path

from kgnli import Retriever
from kgnli.embeddings.graph.options import EmbeddingOptions
from kgnli.embeddings.graph.trained import embed
from kgnli.embeddings.graph.triples import named, split
from kgnli.nli.models.registry import run_options
from tests.helpers import read_graph, write

LABELS = {"IsA": "entailment", "Antonym": "contradiction"}
SMALL = {"hidden": 16, "word_dim": 16, "filters": 16, "fusion_dim": 16, "factors": 2, "fusion_units": 16}


def build(folder: Path):
    """The splits' files and the folder of KG vectors."""
    rng = random.Random(0)
    names = rng.sample([f"{a}{b}{c}" for a in "qxzj" for b in "bcdfghjklmnpqrstvwxz" for c in "0123456789"], 200)
    links = rng.sample([(head, tail) for head in names[:100] for tail in names[100:]], 900)
    triples = [(head, rng.choice(list(LABELS)), tail) for head, tail in links]
    kg = write(folder / "kg.tsv", "\n".join(map("\t".join, triples)))
    pairs = [(f"the {head}", f"a {tail}", LABELS[relation]) for head, relation, tail in triples]
    retriever, files = Retriever(kg, "heuristic", fallback_relations=[]), {}
    for name, part in (("train", pairs[:500]), ("dev", pairs[500:600]), ("test", pairs[600:])):
        files[name] = folder / f"{name}.parquet"
        retriever.write(part, files[name])
    (folder / "vectors").mkdir()
    embed(split([named(read_graph(kg))], 0), EmbeddingOptions(dim=8, epochs=3), folder / "vectors")
    return files, folder / "vectors"


def small(model, encoder, /, **options):
    """A narrow model, quick to train."""
    fitting = run_options(model=model).applicable()
    sizes = {name: value for name, value in (SMALL | {"encoder": encoder}).items() if name in fitting}
    return run_options(**{"model": model, "lr": 0.005, "precision": "float32", **sizes, **options})
