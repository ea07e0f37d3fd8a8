"""`python -m tests.formats.making VERSION.tar.gz` stores a small built workspace, once for each format version."""

import string
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import torch
from transformers import BertConfig, BertModel, BertTokenizer

from kgnli import Embeddings, Retriever, trial
from kgnli.pipeline.scaffold import create
from tests.helpers import repro, write

KEPT = (
    "dvc.yaml",
    "params.yaml",
    ".dvc/config",
    "data",
    "encoder",
    "out/kg",
    "out/index",
    "out/retrieve",
    "out/embed",
    "out/train",
    "saved",
    "trial.parquet",
    "vectors",
)
KG = "dog\tIsA\tanimal\ncat\tIsA\tanimal\ndog\tDistinctFrom\tcat\nnan\tIsA\tnull\n"
PAIRS = "a dog\tan animal\tentails\na dog\ta cat\tneutral\na cat animal\tan animal\tentails\nqqq\tzzz\tneutral\n"
PARAMS = """
downloads: {}
kgs: {pets: {source: data/pets.tsv}}
datasets: {pairs: {train: data/pairs.tsv, dev: data/pairs.tsv, test: .kgnli/none}}
retrievals:
  ranked: {dataset: pairs, kgs: [pets], method: contextual, encoder: encoder, precision: float32, embed: {dim: 4}}
  graphs: {dataset: pairs, kgs: [pets], method: subgraph, embed: {model: transh, dim: 4}}
runs:
  bicam: {retrieval: ranked, model: biecam, hidden: 3, word_dim: 2, filters: 3, fusion_dim: 3, precision: float32}
  exbert: {retrieval: ranked, model: exbert, encoder: encoder, precision: float32}
  joint: {retrieval: graphs, model: conseqnet, hidden: 3, word_dim: 2, wordnet: pets, precision: float32}
"""


def make(archive):
    create(Path(), "empty")
    for name, text in {"params.yaml": PARAMS, "data/pets.tsv": KG, "data/pairs.tsv": PAIRS}.items():
        write(name, text.lstrip())
    letters = string.ascii_lowercase
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    BertTokenizer(vocab={piece: at for at, piece in enumerate(pieces)}).save_pretrained("encoder")
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=128, **sizes)).save_pretrained("encoder")
    assert "report" in repro().stages
    Retriever("pets", encoder="encoder").fit([{"question": "what is a dog", "answers": ["animal"]}], "ranker")
    Retriever("pets", encoder="encoder", precision="float32", ranker="ranker").save("saved")
    trial("data/pairs.tsv", Retriever.load("saved"), lambda question, choices, facts: "neutral").write("trial.parquet")
    Embeddings.train("pets", "vectors", dim=4, epochs=20)
    with tarfile.open(archive, "x:gz") as stored:
        for name in KEPT:
            stored.add(
                name, filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)
            )


if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        make(target)
