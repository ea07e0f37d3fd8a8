"""Epochs until the held-out facts stop gaining, with a checkpoint to resume from."""

import time
from pathlib import Path

import numpy as np
import torch

from kgnli.embeddings.graph.checkpoint import SAVE_EVERY_SECONDS, read_state, write_state
from kgnli.embeddings.graph.options import WholeGraphOptions
from kgnli.embeddings.graph.triples import Triples
from kgnli.embeddings.links.learners import learner_for
from kgnli.embeddings.links.ranking import ranks_by
from kgnli.embeddings.links.scorers import Scorer
from kgnli.io.progress import log, progress

_WATCHED = 500  # Dev triples.
_LEAST_GAIN = 0.001


class Training:
    """With no dev triples, it takes all of `options.epochs`."""

    def __init__(self, triples: Triples, options: WholeGraphOptions) -> None:
        self._triples = triples
        self._options = options
        self._watched = np.random.default_rng(options.seed).permutation(triples.dev)[:_WATCHED]
        self.learner = learner_for(triples.train, len(triples.entities), len(triples.relations), options)
        self.history: list[float] = []  # Each epoch's dev MRR.
        self._best: dict[str, torch.Tensor] = {}

    @property
    def best_epoch(self) -> int:
        return int(np.argmax(self.history)) + 1 if len(self._watched) else len(self.history)

    def run(self, label: str, checkpoint: Path | None = None) -> Scorer:
        """The best epoch's. A resumed run ends as an undisturbed one does."""
        saved = read_state(checkpoint) if checkpoint else None
        if saved:
            self._restore(saved)
        saved_at = time.monotonic()
        with progress(label, (self._options.epochs - len(self.history)) * len(self._triples.train), "facts") as bar:
            while not self._is_done():
                self.learner.epoch(len(self.history), bar.update)
                self._score()
                if len(self._watched):
                    bar.set_postfix(epoch=len(self.history), mrr=f"{self.history[-1]:.3f}", refresh=False)
                if checkpoint and time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                    self._save(checkpoint)
                    saved_at = time.monotonic()
        if checkpoint and checkpoint.exists():
            self._save(checkpoint)
        for name, tensor in self._best.items():
            self.learner.state()[name].copy_(tensor)
        return self.learner.scorer()

    def _score(self) -> None:
        if not len(self._watched):
            self.history.append(0)
            return
        self.history.append(ranks_by(self.learner.scorer(), self._triples, self._watched)["mrr"])
        if self.best_epoch == len(self.history):
            self._best = {name: tensor.clone() for name, tensor in self.learner.state().items()}

    def _is_done(self) -> bool:
        patience = self._options.patience
        earlier = self.history[:-patience]
        has_stalled = len(self._watched) and earlier and max(self.history[-patience:]) < max(earlier) + _LEAST_GAIN
        return bool(has_stalled) or len(self.history) >= self._options.epochs

    def _save(self, checkpoint: Path) -> None:
        best = {f"best/{name}": tensor for name, tensor in self._best.items()}
        history = {"dev_mrr_by_epoch": torch.tensor(self.history, dtype=torch.float64)}
        write_state(checkpoint, self.learner.state() | best | history)

    def _restore(self, saved: dict[str, torch.Tensor]) -> None:
        for name, tensor in self.learner.state().items():
            tensor.copy_(saved[name])
        self._best = {name.removeprefix("best/"): tensor for name, tensor in saved.items() if name.startswith("best/")}
        self.history = saved["dev_mrr_by_epoch"].tolist()
        log.info("Resuming after epoch %d", len(self.history))
