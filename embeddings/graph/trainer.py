"""The training loop: AdaGrad on only the rows that a batch touches."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from kgnli.embeddings.graph.checkpoint import SAVE_EVERY_SECONDS, read_state, write_state
from kgnli.embeddings.graph.interactions import INTERACTIONS
from kgnli.embeddings.graph.options import TITLES, EmbeddingOptions
from kgnli.embeddings.graph.triples import Triples
from kgnli.io.errors import InputError
from kgnli.io.progress import log, progress

# Each takes scores of shape (batch, 1 + negatives), the true tail's first, and the margin.
LOSSES: dict[str, Callable[[Tensor, float], Tensor]] = {
    "sigmoid_margin": lambda scores, margin: _hinge(scores.sigmoid(), margin),
    "margin": lambda scores, margin: _hinge(scores, margin),
    "softplus": lambda scores, _: (
        functional.softplus(-scores[:, 0]).sum() + functional.softplus(scores[:, 1:]).mean(1).sum()
    ),
    "softmax": lambda scores, _: -scores.log_softmax(dim=1)[:, 0].sum(),
}


def _hinge(scores: Tensor, margin: float) -> Tensor:
    return (margin + scores[:, 1:] - scores[:, :1]).relu().sum()


class SparseTable:
    """Vectors and AdaGrad's sums of squared gradients."""

    def __init__(self, values: Tensor, unit_ball: bool) -> None:
        self.values = values
        self.squares = torch.zeros_like(values)
        self._unit_ball = unit_ball

    def step(self, ids: Tensor, gradients: Tensor, lr: float) -> None:
        rows, place = ids.unique(return_inverse=True)
        gradient = gradients.new_zeros(len(rows), gradients.shape[1]).index_add_(0, place, gradients)
        squares = self.squares.index_select(0, rows).addcmul_(gradient, gradient)
        self.squares.index_copy_(0, rows, squares)
        values = self.values.index_select(0, rows).addcmul_(gradient, squares.add_(1e-20).rsqrt_(), value=-lr)
        if self._unit_ball:
            values /= torch.linalg.vector_norm(values, dim=1, keepdim=True).clamp_(min=1)
        self.values.index_copy_(0, rows, values)


class Trainer:
    def __init__(self, triples: Triples, options: EmbeddingOptions, device: str = "cpu") -> None:
        self._options = options
        self._device = device
        self._train = torch.from_numpy(triples.train).to(device)
        self._interaction = INTERACTIONS[options.model](options.dim, device)
        generator = torch.Generator().manual_seed(options.seed)

        def start(rows: int, parts: int = 1) -> Tensor:
            vectors = functional.normalize(torch.rand(rows, parts * options.dim, generator=generator) - 0.5)
            return self._interaction.from_vectors(vectors.to(device))

        self._entities = SparseTable(start(len(triples.entities)), unit_ball=True)
        self._relations = SparseTable(start(len(triples.relations), self._interaction.vectors_per_relation), False)
        self.losses: list[float] = []  # The mean for a triple, in each finished epoch.

    def vectors(self) -> tuple[Tensor, Tensor]:
        """The entities' and the relations' vectors as the model defines them."""
        interaction = self._interaction
        return interaction.to_vectors(self._entities.values), interaction.to_relation_vectors(self._relations.values)

    def fit(self, checkpoint: Path | None = None) -> None:
        """Resumes from `checkpoint` and keeps it current. The result is that of an undisturbed run."""
        saved = read_state(checkpoint) if checkpoint else None
        if saved:
            self._restore(saved)
        saved_at = time.monotonic()
        remaining = self._options.epochs - len(self.losses)
        with progress(f"Training {TITLES[self._options.model]}", remaining * len(self._train), "triples") as bar:
            for _ in range(remaining):
                self.epoch(bar.update)
                bar.set_postfix(loss=self.losses[-1], refresh=False)
                if checkpoint and time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                    write_state(checkpoint, self._state() | {"losses": torch.tensor(self.losses, dtype=torch.float64)})
                    saved_at = time.monotonic()

    def epoch(self, advance: Callable[[int], object] = int) -> None:
        options = self._options
        total = torch.zeros((), device=self._device)
        generator = torch.Generator().manual_seed(options.seed * 1_000_003 + len(self.losses) + 1)
        for rows in torch.randperm(len(self._train), generator=generator).split(options.batch_size):
            corrupted = torch.randint(len(self._entities.values), (len(rows), options.negatives), generator=generator)
            total += self._step(self._train[rows.to(self._device)], corrupted.to(self._device))
            advance(len(rows))
        self.losses.append(total.item() / len(self._train))
        if not math.isfinite(self.losses[-1]):
            raise InputError(f"the embeddings' loss is {self.losses[-1]} in epoch {len(self.losses)}", "Lower `lr`.")

    def _step(self, batch: Tensor, corrupted: Tensor) -> Tensor:
        ids = torch.cat((batch[:, 0], torch.cat((batch[:, 2:], corrupted), dim=1).flatten()))
        touched = self._entities.values.index_select(0, ids)
        heads = touched[: len(batch)].requires_grad_()
        tails = touched[len(batch) :].unflatten(0, (len(batch), -1)).requires_grad_()
        relations = self._relations.values.index_select(0, batch[:, 1]).requires_grad_()
        loss = LOSSES[self._options.loss](self._interaction.scores(heads, relations, tails), self._options.margin)
        to_heads, to_relations, to_tails = torch.autograd.grad(loss, (heads, relations, tails))
        self._entities.step(ids, torch.cat((to_heads, to_tails.flatten(0, 1))), self._options.lr)
        self._relations.step(batch[:, 1], to_relations, self._options.lr)
        return loss.detach()

    def _state(self) -> dict[str, Tensor]:
        return {
            "entities": self._entities.values,
            "entity_squares": self._entities.squares,
            "relations": self._relations.values,
            "relation_squares": self._relations.squares,
        }

    def _restore(self, saved: dict[str, Tensor]) -> None:
        for name, tensor in self._state().items():
            tensor.copy_(saved[name])
        self.losses = saved["losses"].tolist()
        log.info("Resuming after epoch %d", len(self.losses))
