"""Large synthetic inputs, grown from the real data. They are for timing; their facts and labels mean nothing."""

import gzip
import json
import random
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd
from bm25s.stopwords import STOPWORDS_EN_PLUS

from benchmarks.measures import CONCEPTNET
from kgnli.embeddings.text.hub import DEFAULT_ENCODER
from kgnli.io.atomic import atomic_file, atomic_folder
from kgnli.retrieval.inputs import read_pairs

FOLDER = Path(tempfile.gettempdir(), "kgnli-synthetic")

_RARE_UP_TO = 10  # Uses of a word in the subset.
_FOREIGN = ("de", "es", "fi", "fr", "it", "ja", "la", "pt", "ru")
_LINES_WITH_ONE_SOURCE = 20
_SHARE_OF_WORDS_SWAPPED = 0.3


def conceptnet(data: Path, copies: int, foreign: bool = False) -> Path:
    """The subset and new copies of it, in the dump's format, with metadata from real lines.

    A copy keeps each edge's head and relation, and takes another tail of that relation. Common words keep their share
    of the facts, so hubs grow with the KG; rare words get a new spelling, so the vocabulary grows too. With `foreign`,
    nine lines in other languages follow for each English one.
    """

    def write(path: Path) -> None:
        edges, infos = _columns(data / CONCEPTNET), _columns(data / "conceptnet/assertions-multilingual.csv.gz")["info"]
        edges["head"], edges["tail"] = (edges[end].str.split("/").str[3] for end in ("head", "tail"))
        uses = Counter(word for end in ("head", "tail") for name in edges[end] for word in name.split("_"))
        rare, rng = {word for word, times in uses.items() if times <= _RARE_UP_TO}, np.random.default_rng(0)

        def packed(copy: int, language: str) -> bytes:
            tails = edges.groupby("relation")["tail"].transform(rng.permutation) if copy else edges["tail"]
            ending = "x" + "abcdefghijklmnopqrstuvwxyz"[copy - 1] if copy else ""
            uris = {
                name: f"/c/{language}/" + "_".join(word + ending * (word in rare) for word in name.split("_"))
                for name in {*edges["head"], *edges["tail"]}
            }
            about = np.repeat(
                rng.choice(infos.to_numpy(), len(edges) // _LINES_WITH_ONE_SOURCE + 1), _LINES_WITH_ONE_SOURCE
            )
            lines = zip(edges["relation"], map(uris.get, edges["head"]), map(uris.get, tails), about, strict=False)
            text = "".join(f"/a/[{r}/,{h}/,{t}/]\t{r}\t{h}\t{t}\t{info}\n" for r, h, t, info in lines)
            return gzip.compress(text.encode(), 6, mtime=0)

        others = b"".join(packed(1, language) for language in _FOREIGN if foreign)
        with path.open("wb") as file:
            file.writelines(packed(copy, "en") + others for copy in range(copies))

    return _made(f"synthetic-conceptnet-{copies}{'-multilingual' * foreign}.csv.gz", write)


def pairs(data: Path, source: str, total: int) -> Path:
    """A file's pairs and then copies, with some content words swapped for others drawn at their frequency.

    A sentence changes alike throughout a copy, so pairs share sentences as often as the source's do.
    """
    rows = [row for batch in read_pairs(data / source).batches(4096) for row in batch.to_pylist()]
    texts, stop = [row[side] for row in rows for side in ("premise", "hypothesis")], set(STOPWORDS_EN_PLUS)

    def lines() -> Iterator[str]:
        pool = [word for text in dict.fromkeys(texts) for word in re.findall(r"\w+", text.lower()) if word not in stop]
        rng = random.Random(0)

        def swap(word: re.Match[str]) -> str:
            swapped = word[0].lower() not in stop and rng.random() < _SHARE_OF_WORDS_SWAPPED
            return rng.choice(pool) if swapped else word[0]

        for copy in count():
            new = {text: re.sub(r"\w+", swap, text) if copy else text for text in dict.fromkeys(texts)}
            for row in rows:
                pair = {"premise": new[row["premise"]], "hypothesis": new[row["hypothesis"]], "label": row["label"]}
                yield json.dumps(pair) + "\n"

    name = f"synthetic-{Path(source).parent}-{total}.jsonl"
    return _made(name, lambda path: path.write_text("".join(islice(lines(), total)), encoding="utf-8"))


def one_layer_encoder() -> Path:
    """The default encoder's first layer: vectors of the real width, at a sixth of the cost."""
    if not (folder := FOLDER / "one-layer").exists():
        from transformers import AutoModel, AutoTokenizer

        with atomic_folder(folder) as scratch:
            AutoModel.from_pretrained(DEFAULT_ENCODER, num_hidden_layers=1).save_pretrained(scratch)
            AutoTokenizer.from_pretrained(DEFAULT_ENCODER).save_pretrained(scratch)
    return folder


def _columns(dump: Path) -> pd.DataFrame:
    names = ["uri", "relation", "head", "tail", "info"]
    return pd.read_csv(dump, sep="\t", names=names, quoting=3, na_filter=False, dtype=object)


def _made(name: str, write: Callable[[Path], object]) -> Path:
    if not (FOLDER / name).exists():
        with atomic_file(FOLDER / name) as scratch:
            write(scratch)
    return FOLDER / name
