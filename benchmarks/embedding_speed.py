"""The training time to an MRR of 0.40 on WN18RR's validation split, beside two peers; and an epoch's growth."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from pykeen.models import ComplEx
from pykeen.regularizers import LpRegularizer
from pykeen.training import LCWATrainingLoop
from pykeen.triples import CoreTriplesFactory

from benchmarks.link_prediction import wn18rr
from benchmarks.measures import Result
from kgnli.embeddings.graph.evaluation import rank_metrics
from kgnli.embeddings.graph.models import ranking_model
from kgnli.embeddings.graph.options import WholeGraphOptions
from kgnli.embeddings.graph.triples import Triples
from kgnli.embeddings.links.learners import learner_for
from kgnli.embeddings.links.ranking import ranks_by
from kgnli.embeddings.links.scorers import Reciprocal

GOAL = 0.4
_PATIENCE = 5.5  # A peer is stopped at this many times our time.
_DIM = WholeGraphOptions().dim
_EPOCH = """
import re, sys, time, numpy as np
from kgnli.embeddings.graph.options import WholeGraphOptions
from kgnli.embeddings.links.learners import learner_for
size = int(sys.argv[1])
facts = np.random.default_rng(0).integers((size // 4, 20, size // 4), size=(size, 3))
learner = learner_for(facts, size // 4, 20, WholeGraphOptions())
began = time.perf_counter()
learner.epoch(0, int)
print(time.perf_counter() - began, int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) / 1024)
"""

Contender = tuple[Callable[[float], None], Callable[[], float]]  # An epoch, which may end at a deadline; and the MRR.


class OutOfTimeError(Exception):
    pass


def ours(triples: Triples) -> Contender:
    learner = learner_for(triples.train, len(triples.entities), len(triples.relations), WholeGraphOptions())
    numbers = iter(range(100))
    return lambda _: learner.epoch(next(numbers), int), lambda: ranks_by(learner.scorer(), triples, triples.dev[::3])[
        "mrr"
    ]


def pykeen(triples: Triples) -> Contender:
    """The same recipe, as far as PyKEEN has it: a softmax over all entities, both directions, AdaGrad and N3."""
    from pykeen.training.callbacks import TrainingCallback

    count = len(triples.relations)
    both = np.concatenate((triples.train, triples.train[:, ::-1] + (0, count, 0)))
    factory = CoreTriplesFactory(torch.from_numpy(both), len(triples.entities), 2 * count)
    start = {"entity_initializer": _small, "relation_initializer": _small}
    regulariser = LpRegularizer(weight=0.01, p=3.0)
    model = ComplEx(
        triples_factory=factory,
        embedding_dim=_DIM // 2,
        loss="crossentropy",
        regularizer=regulariser,
        random_seed=0,
        **start,
    )
    loop = LCWATrainingLoop(
        model=model, triples_factory=factory, optimizer=torch.optim.Adagrad(model.parameters(), lr=0.2)
    )
    numbers = iter(range(1, 100))

    def epoch(deadline: float) -> None:
        class Clock(TrainingCallback):
            def post_batch(self, *_: object, **__: object) -> None:
                if time.perf_counter() > deadline:
                    raise OutOfTimeError

        number = next(numbers)
        quiet = {"use_tqdm": False, "pin_memory": False, "callbacks": Clock()}
        loop.train(factory, num_epochs=number, batch_size=1000, continue_training=number > 1, **quiet)

    def mrr() -> float:
        entities, arcs = (
            next(each[0].parameters()).data for each in (model.entity_representations, model.relation_representations)
        )
        return ranks_by(Reciprocal("complex", entities, arcs), triples, triples.dev[::3])["mrr"]

    return epoch, mrr


def torchkge(triples: Triples) -> Contender:
    """ComplEx with its Bernoulli sampler and logistic loss, as in its own examples."""
    import pandas as pd
    from torchkge import KnowledgeGraph
    from torchkge.models import ComplExModel
    from torchkge.sampling import BernoulliNegativeSampler
    from torchkge.utils import LogisticLoss

    numbers = [
        dict(zip(range(len(each)), range(len(each)), strict=True)) for each in (triples.entities, triples.relations)
    ]
    graph = KnowledgeGraph(
        pd.DataFrame(triples.train, columns=["from", "rel", "to"]), ent2ix=numbers[0], rel2ix=numbers[1]
    )
    model = ComplExModel(_DIM // 2, graph.n_ent, graph.n_rel)
    sampler = BernoulliNegativeSampler(graph, n_neg=10)
    optimiser = torch.optim.Adagrad(model.parameters(), lr=0.1)

    def epoch(_: float) -> None:
        for rows in torch.randperm(len(triples.train)).split(1000):
            heads, relations, tails = torch.from_numpy(triples.train[rows]).T
            loss = LogisticLoss()(*model(heads, tails, relations, *sampler.corrupt_batch(heads, tails, relations)))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

    def mrr() -> float:
        parts = ((model.re_ent_emb, model.im_ent_emb), (model.re_rel_emb, model.im_rel_emb))
        vectors = (torch.stack([each.weight.data for each in own], dim=2).flatten(1) for own in parts)
        return rank_metrics(ranking_model("complex", *vectors), triples.dev[::3], triples.all)["mrr"]

    return epoch, mrr


def _small(tensor: torch.Tensor) -> torch.Tensor:
    return torch.nn.init.normal_(tensor, std=1e-3)


def race(contender: Contender, limit: float) -> tuple[float, float]:
    """The seconds of training, without those of ranking, and the MRR that they reached."""
    epoch, mrr = contender
    seconds = reached = 0.0
    while reached < GOAL and seconds < limit:
        began = time.perf_counter()
        with suppress(OutOfTimeError):
            epoch(began + limit - seconds)
        seconds += time.perf_counter() - began
        reached = max(reached, mrr())
    return seconds, reached


def growth() -> Iterator[Result]:
    """On random graphs, whose entities grow too."""
    small, large = (
        np.array(subprocess.check_output([sys.executable, "-c", _EPOCH, str(size)], text=True).split(), float)
        for size in (50_000, 500_000)
    )
    yield Result("an epoch's time, with ten times the facts", large[0] / small[0], f"{large[0]:.0f} s", below=12)
    yield Result("its memory", large[1] / small[1], f"{large[1]:,.0f} MB", below=12)


def run(data: Path) -> Iterator[Result]:
    triples, _ = wn18rr(data)
    own, reached = race(ours(triples), np.inf)
    yield Result("kgnli, seconds", own, f"MRR {reached:.3f}")
    for peer in (pykeen, torchkge):
        if not find_spec(peer.__name__):
            print(f"Skipped a peer: pip install {peer.__name__}")
            continue
        seconds, reached = race(peer(triples), _PATIENCE * own)
        detail = f"{'reached' if reached >= GOAL else 'stopped at'} MRR {reached:.3f} after {seconds:.0f} s"
        yield Result(f"{peer.__name__}'s time over ours", seconds / own, detail, 5)
    yield from growth()
