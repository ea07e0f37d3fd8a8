"""The one training loop."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import torch
from torch import Tensor

from kgnli.embeddings.hardware import resolve_device, resolve_precision
from kgnli.io.errors import InputError
from kgnli.io.progress import log, progress
from kgnli.nli.checkpoint import read_checkpoint, write_checkpoint
from kgnli.nli.examples import Example
from kgnli.nli.models.base import Model
from kgnli.nli.predictions import outcomes, predict_split
from kgnli.nli.splits import Split

_SAVE_EVERY_SECONDS = 60
_CURVE_POINTS = 40

Point = dict[str, float]


@dataclass
class State:
    step: int = 0
    losses: list[float] = field(default_factory=list)  # Since the last point.
    history: list[Point] = field(default_factory=list)
    best_epoch: int = 0
    best_accuracy: float = -1.0


class Trainer:
    """AdamW with a linear rise and fall of the rate. The weights of the epoch that did best on dev are kept."""

    def __init__(self, model: Model, train: Split, dev: Split | None) -> None:
        self._options = model.options
        self._train = train
        self._dev = dev if dev and dev.labels else None
        device = resolve_device(self._options.device)
        self.model = model.to(device)
        self.precision = resolve_precision(self._options.precision, device)
        groups = _by_learning_rate(model)
        self._trained = [parameter for group in groups for parameter in group["params"]]
        self._optimiser = torch.optim.AdamW(groups, weight_decay=self._options.weight_decay, fused=True)
        self._epoch_steps = math.ceil(train.size / self._options.batch_size)
        self._steps = self._epoch_steps * self._options.epochs
        self._label_ids = {label: at for at, label in enumerate(model.labels)}
        self._best: dict[str, Tensor] = {}
        self._best_on_dev: pa.Table | None = None
        self.state = State()

    def fit(self, checkpoint: Path | None = None, report: Callable[[Point], object] = dict) -> None:
        """Resumes from `checkpoint` and keeps it current. `report` gets the curves' points, restored ones too."""
        if checkpoint and checkpoint.exists():
            self._restore(checkpoint)
        for restored in self.state.history:
            report(restored)
        state = self.state
        saved_at = time.monotonic()
        log.info("Training %s on %s in %s", self._options.model, self.model.device, self.precision)
        with progress("Training", self._steps - state.step, "steps") as bar:
            while state.step < self._steps and not self._out_of_patience():
                epoch, done = divmod(state.step, self._epoch_steps)
                for examples in islice(self._train.batches(epoch, self.model.sort_key), done, None):
                    self.step(examples)
                    point = self._next_point()
                    if point:
                        state.history.append(point)
                        report(point)
                        bar.set_postfix({key: point[key] for key in point if key != "step"}, refresh=False)
                    bar.update()
                    if checkpoint and time.monotonic() - saved_at > _SAVE_EVERY_SECONDS:
                        self._save(checkpoint)
                        saved_at = time.monotonic()
        if self._best:
            self.model.load_state_dict(self._best)

    def predictions(self, split: Split) -> pa.Table:
        """After `fit`. Dev has been scored already, unless that was before a resume."""
        if split is self._dev and self._best_on_dev is not None:
            return self._best_on_dev
        return self._predict(split)

    def step(self, examples: Sequence[Example]) -> None:
        model = self.model.train()
        state = self.state
        rising = max(1, round(self._options.warmup * self._steps))
        share = min((state.step + 1) / rising, (self._steps - state.step) / (self._steps - rising + 1))
        for group in self._optimiser.param_groups:
            group["lr"] = group["peak"] * share
        targets = torch.tensor([self._label_ids[each.label or ""] for each in examples], device=model.device)
        with model.autocast(self.precision):
            loss = torch.nn.functional.cross_entropy(model(model.inputs(examples)).float(), targets)
        self._optimiser.zero_grad()
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(self._trained, 1.0)
        if not (loss + norm).isfinite():
            cause = f"training diverged: the loss or its gradient is NaN or infinite at step {state.step + 1}"
            raise InputError(cause, f"Lower `lr` (now {self._options.lr:g}), or set `precision: float32`.")
        self._optimiser.step()
        state.step += 1
        state.losses.append(loss.item())

    def _predict(self, split: Split) -> pa.Table:
        return predict_split(self.model, split, partial(self.model.probabilities, precision=self.precision))

    def _next_point(self) -> Point | None:
        state = self.state
        ends_epoch = state.step % self._epoch_steps == 0
        if not ends_epoch and len(state.losses) < self._steps / _CURVE_POINTS:
            return None
        point = {
            "step": state.step,
            "epoch": state.step / self._epoch_steps,
            "loss": sum(state.losses) / len(state.losses),
        }
        state.losses = []
        if ends_epoch and self._dev:
            predictions = self._predict(self._dev)
            results = outcomes(predictions)
            point["dev_accuracy"] = sum(label == predicted for label, predicted in results) / len(results)
            if point["dev_accuracy"] > state.best_accuracy:
                state.best_accuracy, self._best = point["dev_accuracy"], self.model.weights()
                state.best_epoch = state.step // self._epoch_steps
                self._best_on_dev = predictions
        elif ends_epoch:
            state.best_epoch = state.step // self._epoch_steps
        return point

    def _out_of_patience(self) -> bool:
        return self.state.step // self._epoch_steps - self.state.best_epoch >= self._options.patience

    def _save(self, checkpoint: Path) -> None:
        tensors = {f"model/{name}": tensor for name, tensor in self.model.weights().items()}
        tensors |= {f"best/{name}": tensor for name, tensor in self._best.items()}
        for index, moments in self._optimiser.state_dict()["state"].items():
            tensors |= {f"adam/{index}/{name}": tensor for name, tensor in moments.items()}
        tensors["random/cpu"] = torch.get_rng_state()
        device = self.model.device.type
        if device != "cpu":
            tensors[f"random/{device}"] = torch.get_device_module(device).get_rng_state()
        write_checkpoint(checkpoint, tensors, asdict(self.state))

    def _restore(self, checkpoint: Path) -> None:
        found = read_checkpoint(checkpoint)
        if not found:
            log.warning("%s is damaged; training starts again", checkpoint)
            return
        tensors = found[0]
        self.state = State(**found[1])

        def under(prefix: str) -> dict[str, Tensor]:
            return {
                name.removeprefix(prefix): each.clone() for name, each in tensors.items() if name.startswith(prefix)
            }

        self.model.load_state_dict(under("model/"))
        self._best = under("best/")
        moments = {index: own for index in range(len(self._trained)) if (own := under(f"adam/{index}/"))}
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})
        torch.set_rng_state(tensors["random/cpu"])
        device = self.model.device.type
        if device != "cpu" and f"random/{device}" in tensors:
            torch.get_device_module(device).set_rng_state(tensors[f"random/{device}"])
        log.info("Resuming at step %d of %d", self.state.step, self._steps)


def _by_learning_rate(model: Model) -> list[dict[str, Any]]:
    """A part with a `learning_rate` of its own is trained at that."""
    parts = [part for part in model.modules() if hasattr(part, "learning_rate")]
    own = {parameter: part.learning_rate for part in parts for parameter in part.parameters()}
    groups: dict[object, list[Tensor]] = {}
    for parameter in model.parameters():
        if parameter.requires_grad:
            groups.setdefault(own.get(parameter, model.options.lr), []).append(parameter)
    return [{"params": parameters, "peak": rate} for rate, parameters in groups.items()]
