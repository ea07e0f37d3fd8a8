"""The simplest learner on SNLI: a logistic regression on each side's words, and on those that only one side has."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks.measures import Result
from kgnli.kg.text import words
from kgnli.retrieval.inputs import read_pairs


def features(pair: tuple[str, str]) -> list[str]:
    premise, hypothesis = (set(words(side)) for side in pair)
    new = hypothesis - premise
    groups = {"premise": premise, "hypothesis": hypothesis, "new": new, "lost": premise - hypothesis}
    return [f"{name} {word}" for name, own in groups.items() for word in own] + [f"{len(new)} new"]


def run(data: Path) -> Iterator[Result]:
    train, test = (
        pa.Table.from_batches(read_pairs(data / "snli" / name).batches(10_000)).to_pandas().dropna(subset="label")
        for name in ("train-partial.jsonl.gz", "snli_1.0_test.jsonl.gz")
    )
    model = make_pipeline(CountVectorizer(analyzer=features, min_df=2), LogisticRegression(C=0.2, max_iter=300))
    model.fit(list(zip(train["premise"], train["hypothesis"], strict=True)), train["label"])
    accuracy = model.score(list(zip(test["premise"], test["hypothesis"], strict=True)), test["label"])
    yield Result("a bag of words, SNLI test", accuracy, f"{len(train):,} training pairs")
