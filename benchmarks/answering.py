"""Answers to people's questions on databases that the ranker never saw, and to MetaQA's."""

import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.answers.examples import spider, unpack_databases
from benchmarks.chain_questions import Row, metaqa
from benchmarks.measures import Result, best_seconds
from kgnli import Retriever
from kgnli.retrieval.answers.comparison import comparable

HOPS = (1, 2, 3)
_FOREIGN = 20  # Questions from other databases, for each.


def on_spider(data: Path) -> Iterator[Result]:
    dev = spider(data, "dev")
    beyond = spider(data, "dev-beyond")
    rng = random.Random(0)
    outcomes = defaultdict(list)
    withheld = defaultdict(list)
    seconds = 0.0
    with tempfile.TemporaryDirectory() as folder:
        files = unpack_databases(data, Path(folder))
        for name, examples in dev.items():
            retriever = Retriever(files[name], "chains")
            retriever.query("What is there?")
            for each in examples:
                began = time.perf_counter()
                found = retriever.query(each.question)
                seconds += time.perf_counter() - began
                is_right = found.answers is not None and comparable(found.answers) == comparable(each.answers)
                kinds = ["all", each.kind] + ["confidence of 0.9 or more"] * ((found.confidence or 0) >= 0.9)
                for kind in kinds:
                    outcomes[kind].append((is_right, found.answers is not None and not is_right))
            foreign = rng.sample([each for other in dev if other != name for each in dev[other]], _FOREIGN)
            for kind, own in (("put to the wrong graph", foreign), ("beyond the algebra", beyond[name])):
                withheld[kind] += (retriever.query(each.question).answers is None for each in own)
    right, wrong = np.mean(outcomes.pop("all"), axis=0)
    yield Result("Spider dev: right", right, f"{1000 * seconds / sum(map(len, dev.values())):.0f} ms a question", 0.6)
    yield Result("Spider dev: wrong", wrong, "of all asked", below=0.1)
    for kind, own in sorted(outcomes.items()):
        right, wrong = np.mean(own, axis=0)
        yield Result(
            f"Spider dev, {kind}: right", right, f"{wrong:.3f} wrong, of {len(own)}", 0.9 if "0.9" in kind else None
        )
    for (kind, own), target in zip(withheld.items(), (0.95, 0.9), strict=True):
        yield Result(f"{kind}: unanswered", np.mean(own), f"{len(own)} questions", target)


def on_metaqa(data: Path, dev: dict[int, list[Row]]) -> Iterator[Result]:
    kg = data / "metaqa/kb.tsv.gz"
    plain = Retriever(kg, "chains")
    with tempfile.TemporaryDirectory() as folder:
        plain.fit([row for hops in HOPS for row in metaqa(data, hops, "train")[:100]], folder)
        fitted = Retriever(kg, "chains", ranker=folder)
        for name, retriever, least, most in (("no examples", plain, 0.9, 0.05), ("fitted on 100", fitted, 0.96, 0.03)):
            for hops, rows in dev.items():
                scores = retriever.evaluate(rows)
                detail = f"whole chain {scores['whole_chain']:.3f}, first chain {scores['first_chain']:.3f}"
                yield Result(f"MetaQA, {name}, {hops} hops: right", scores["right"], detail, least)
                yield Result(f"MetaQA, {name}, {hops} hops: wrong", scores["wrong"], "of all asked", below=most)


def of_time(kg: Path, questions: Sequence[str]) -> Iterator[Result]:
    """The larger graph has nine copies under other names, which share the commonest tails: those become hubs."""
    facts = pd.read_csv(kg, sep="\t", names=["head", "relation", "tail"], dtype=str, na_filter=False, quoting=3)
    is_hub = facts["tail"].map(facts["tail"].value_counts()) > 30
    copies = [
        facts.assign(head=facts["head"] + f" x{at}", tail=facts["tail"].where(is_hub, facts["tail"] + f" x{at}"))
        for at in range(9)
    ]
    plain = Retriever(kg, "chains")
    larger = Retriever(pd.concat([facts, *copies]), "chains")
    encoder = plain.engine.method.vectors.encoder
    for retriever in (plain, larger):
        retriever.augment(questions[1::2])
    costs = np.zeros(3)
    for question in questions[::2]:
        jobs = (
            partial(plain.query, question),
            partial(larger.query, question),
            partial(encoder.encode_queries, [question]),
        )
        costs += best_seconds(*jobs, rounds=1)
    milliseconds = 1000 * costs / len(questions[::2])
    yield Result("a warm question, over its own encoding", costs[0] / costs[2], f"{milliseconds[0]:.1f} ms", below=10)
    yield Result("the same on ten times the graph", costs[1] / costs[0], f"{milliseconds[1]:.1f} ms", below=2)


def run(data: Path) -> Iterator[Result]:
    dev = {hops: metaqa(data, hops, "dev") for hops in HOPS}
    yield from on_spider(data)
    yield from on_metaqa(data, dev)
    yield from of_time(data / "metaqa/kb.tsv.gz", [row["question"] for rows in dev.values() for row in rows[:100]])
