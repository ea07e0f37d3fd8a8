"""`kgnli embed` with its defaults: on WN18RR's official splits, and on graphs as a user has them."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measures import Result, graph
from kgnli import Embeddings
from kgnli.embeddings.graph.options import WholeGraphOptions
from kgnli.embeddings.graph.triples import Triples, named, split
from kgnli.embeddings.links.ranking import ranks_by, ranks_by_frequency
from kgnli.embeddings.links.training import Training

CALIBRATION_PLOT = Path("build/calibration.svg")
_PLANTED = 200


def wn18rr(data: Path) -> tuple[Triples, int]:
    """With the number of test triples, before those of unseen entities are left out."""
    train, dev, test = (named(graph(data, f"wn18rr/{part}.tsv.gz")) for part in ("train", "valid", "test"))
    return split([train], seed=0, given=(dev, test)), len(test)


def on_wn18rr(data: Path) -> Iterator[Result]:
    triples, all_tests = wn18rr(data)
    began = time.perf_counter()
    training = Training(triples, WholeGraphOptions())
    scorer = training.run("Training")
    minutes = (time.perf_counter() - began) / 60
    found = ranks_by(scorer, triples, triples.test)
    detail = (
        f"Hits@10 {found['hits_at_10']:.3f}; {found['mrr'] * len(triples.test) / all_tests:.4f} with the "
        f"{all_tests - len(triples.test)} unseen as 0; baseline {ranks_by_frequency(triples, triples.test)['mrr']:.3f}"
    )
    yield Result("HolE, WN18RR filtered MRR", found["mrr"], detail, 0.47)
    yield Result("its minutes", minutes, f"{len(training.history)} epochs", below=60)


def with_errors(facts: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Some facts get the tail of another of their relation. It returns all, and those."""
    rng = np.random.default_rng(0)
    planted = facts.sample(_PLANTED, random_state=0)
    planted["tail"] = [rng.choice(facts.loc[facts["relation"] == each, "tail"]) for each in planted["relation"]]
    planted = planted[~pd.MultiIndex.from_frame(planted).isin(pd.MultiIndex.from_frame(facts))]
    return pd.concat([facts, planted]), planted


def on_whole_graphs(data: Path) -> Iterator[Result]:
    def table(*files: str) -> pd.DataFrame:
        options = {"sep": "\t", "names": ["head", "relation", "tail"], "dtype": str, "na_filter": False, "quoting": 3}
        return pd.concat((pd.read_csv(data / file, **options) for file in files), ignore_index=True)

    freebase, planted = with_errors(table("published/fb15k-237/dev.tsv.gz", "published/fb15k-237/test.tsv.gz"))
    reliability = {}
    for name, source in (("FB15k-237", freebase), ("MetaQA", data / "metaqa/kb.tsv.gz")):
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            embeddings = Embeddings.train(source, Path(folder, "embeddings"))
            minutes = (time.perf_counter() - began) / 60
            doubts = embeddings.doubtful(_PLANTED) if source is freebase else []
        metrics = embeddings.metrics
        baseline = metrics["baseline"]["mrr"]
        detail = f"baseline {baseline:.3f}; {metrics['epochs']} epochs; {minutes:.1f} minutes"
        yield Result(f"{name}, MRR", metrics["model"]["mrr"], detail, round(baseline, 3))
        reliability[name] = bands = pd.DataFrame(metrics["reliability"])
        likely = bands[bands["probability"] > 0.1]
        error = np.average((likely["probability"] - likely["true"]).abs(), weights=likely["candidates"])
        yield Result(f"{name}, calibration error", error, f"{likely['candidates'].sum():,} candidates above 0.1")
        if doubts:
            ends = list(zip(planted["head"], planted["tail"], strict=True))
            found = sum(any(_has(doubt.sentence, *own) for own in ends) for doubt in doubts)
            chance = _PLANTED * len(planted) / len(freebase)
            yield Result(f"{name}, planted errors among the {_PLANTED} most doubtful", found, f"{chance:.1f} by chance")
    draw(reliability)


def _has(sentence: str, *ends: str) -> bool:
    return all(end.replace("_", " ") in sentence for end in ends)


def draw(reliability: dict[str, pd.DataFrame]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context({"svg.hashsalt": "kgnli", "svg.fonttype": "none", "font.size": 9}):
        figure = Figure(figsize=(4, 3.6), layout="constrained")
        axes = figure.subplots()
        axes.plot((0, 1), (0, 1), color="black", linestyle=":", linewidth=1)
        for name, bands in reliability.items():
            spread = 1.96 * np.sqrt(bands["probability"] * (1 - bands["probability"]) / bands["candidates"])
            axes.errorbar(
                bands["probability"], bands["true"], spread, marker="o", markersize=3, linewidth=1, label=name
            )
        axes.set(xlabel="probability given", ylabel="share that are held-out facts", xlim=(0, 1), ylim=(0, 1.03))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
        CALIBRATION_PLOT.parent.mkdir(exist_ok=True)
        figure.savefig(CALIBRATION_PLOT, metadata={"Date": None})


def run(data: Path) -> Iterator[Result]:
    yield from on_wn18rr(data)
    yield from on_whole_graphs(data)
