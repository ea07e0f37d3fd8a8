"""Where each file of the test data comes from."""

import json
import random
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from kgnli.pipeline.paramsfile import ParamsFile
from kgnli.pipeline.scaffold import PRESETS

_PRESET = ParamsFile(PRESETS / "thesis.yaml").params.downloads
# Each has its URL and, if we know it, its SHA-256. Otherwise the first download's is recorded.
DOWNLOADS: dict[str, tuple[str, str | None]] = {
    **{name: (_PRESET[name].url, _PRESET[name].sha256) for name in ("conceptnet", "scitail", "snli")},
    "glove": ("https://nlp.stanford.edu/data/glove.6B.zip", None),
    "openbookqa": ("https://ai2-public-datasets.s3.amazonaws.com/open-book-qa/OpenBookQA-V1-Sep2018.zip", None),
    "commonsenseqa": ("https://s3.amazonaws.com/commensenseqa/dev_rand_split.jsonl", None),
    "breaking-nli": ("https://raw.githubusercontent.com/BIU-NLP/Breaking_NLI/master/breaking_nli_dataset.zip", None),
    "med": ("https://raw.githubusercontent.com/verypluming/MED/master/MED.tsv", None),
    "wn18rr": ("https://github.com/TimDettmers/ConvE/raw/master/WN18RR.tar.gz", None),
}
_LEXICAL = {f"/r/{name}" for name in ("RelatedTo", "IsA", "Synonym", "FormOf", "DerivedFrom", "HasContext")}


class Part(NamedTuple):
    download: str
    member: str | None = None
    convert: Callable[[Iterable[str]], Iterable[str]] = iter
    differs: str = ""


def english_subset(lines: Iterable[str]) -> Iterator[str]:
    """As in our subset, the commonsense relations are whole and the lexical ones thin."""
    for line in lines:
        edge, relation, head, tail, _ = line.split("\t", 4)
        is_english = head.startswith("/c/en/") and tail.startswith("/c/en/")
        if is_english and (relation not in _LEXICAL or zlib.crc32(edge.encode()) % 16 == 0):
            yield line


def sample(count: int, lines: Iterable[str]) -> list[str]:
    whole = [line.rstrip("\n") + "\n" for line in lines]
    return random.Random(0).sample(whole, min(count, len(whole)))


def unquoted(lines: Iterable[str]) -> Iterator[str]:
    return (line.strip().removeprefix('"').removesuffix('"') + "\n" for line in lines if line.strip())


def with_gold_fact(split: str, lines: Iterable[str]) -> Iterator[str]:
    """The question is the premise, its right answer the hypothesis, and the fact it was written from the gold."""
    for number, row in enumerate(map(json.loads, lines)):
        question = row["question"]
        (answer,) = (choice["text"] for choice in question["choices"] if choice["label"] == row["answerKey"])
        pair = {"id": f"{split}-{number}", "premise": question["stem"], "hypothesis": answer, "gold": [row["fact1"]]}
        yield json.dumps(pair) + "\n"


_OTHER_PAIRS = "As many pairs, drawn from the official training set. The accuracy of every model trained on it moves."
PARTS = {
    "conceptnet/assertions-en-subset.csv.gz": Part(
        "conceptnet",
        convert=english_subset,
        differs="Other English edges. Every count, speed, memory figure and accuracy that uses ConceptNet moves.",
    ),
    "conceptnet/assertions-multilingual.csv.gz": Part(
        "conceptnet",
        convert=lambda lines: islice(lines, 0, None, 643),
        differs="As many lines, spread over the dump. The time to read the synthetic dumps moves.",
    ),
    "scitail/scitail_1.0_dev.tsv.gz": Part("scitail", "tsv_format/scitail_1.0_dev.tsv"),
    "scitail/scitail_1.0_test.tsv.gz": Part("scitail", "tsv_format/scitail_1.0_test.tsv"),
    "scitail/scitail_1.0_dev.txt.gz": Part("scitail", "snli_format/scitail_1.0_dev.txt"),
    "scitail/train-partial.tsv.gz": Part(
        "scitail", "tsv_format/scitail_1.0_train.tsv", partial(sample, 9331), _OTHER_PAIRS
    ),
    "snli/snli_1.0_dev.jsonl.gz": Part("snli", "snli_1.0_dev.jsonl"),
    "snli/snli_1.0_test.jsonl.gz": Part("snli", "snli_1.0_test.jsonl"),
    "snli/snli_1.0_dev_head10.txt": Part("snli", "snli_1.0_dev.txt", lambda lines: islice(lines, 11)),
    "snli/train-partial.jsonl.gz": Part("snli", "snli_1.0_train.jsonl", partial(sample, 91_023), _OTHER_PAIRS),
    "vectors/glove.6B.50d-subset.txt.gz": Part(
        "glove", "glove.6B.50d.txt", differs="All the words. Models that use GloVe start more slowly, and know more."
    ),
    "gold/openbookqa/facts.txt": Part("openbookqa", "Main/openbook.txt", unquoted),
    **{
        f"gold/openbookqa/{split}.jsonl": Part(
            "openbookqa", f"Additional/{split}_complete.jsonl", partial(with_gold_fact, split)
        )
        for split in ("train", "dev")
    },
    **{f"choices/openbookqa-{split}.jsonl.gz": Part("openbookqa", f"Main/{split}.jsonl") for split in ("train", "dev")},
    "choices/commonsenseqa-dev.jsonl.gz": Part("commonsenseqa"),
    "breaking-nli/dataset.jsonl.gz": Part("breaking-nli", "data/dataset.jsonl"),
    "med/MED.tsv.gz": Part("med"),
    **{f"wn18rr/{split}.tsv.gz": Part("wn18rr", f"{split}.txt") for split in ("train", "valid", "test")},
}
CANNOT_BUILD = {
    "metaqa/": "The figures for chains, `fit` and relevance. Our chains were derived from a copy of the data.",
    "gold/explagraphs/": "Recall on ExplaGraphs, and the fitting of `hybrid`, chains and relevance.",
    "published/": "The tests of other makers' graphs, and the figures for chains on Hetionet and FB15k-237.",
    "aristo/, dbpedia/, kgtk/ and the other files of conceptnet/ and vectors/": "Excerpts that tests of formats read.",
}
