"""One epoch at a time of each kind of model."""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from kgnli.embeddings.graph.interactions import INTERACTIONS, ComplEx, without_gain
from kgnli.embeddings.graph.options import WholeGraphOptions
from kgnli.embeddings.graph.trainer import SparseTable
from kgnli.embeddings.hardware import resolve_device
from kgnli.embeddings.links.scorers import OWN_MODELS, Reciprocal, Scorer, Stock
from kgnli.io.errors import InputError, suggest
from kgnli.kg.arrays import Ids

_START_SCALE = 1e-3
_FEWEST_STEPS = 20  # Of an epoch, so a small graph gets smaller batches.


class Learner(ABC):
    def __init__(self, facts: Ids, options: WholeGraphOptions) -> None:
        self._options = options
        self._device = resolve_device(options.device)
        self._facts = torch.from_numpy(facts).to(self._device)

    def epoch(self, number: int, advance: Callable[[int], object]) -> None:
        generator = torch.Generator().manual_seed(self._options.seed * 1_000_003 + number + 1)
        size = min(self._options.batch_size, math.ceil(len(self._facts) / _FEWEST_STEPS))
        total = 0.0
        for rows in torch.randperm(len(self._facts), generator=generator).split(size):
            total += self._step(self._facts[rows.to(self._device)], generator)
            advance(len(rows))
        if not math.isfinite(total):
            raise InputError(f"the embeddings' loss is {total} in epoch {number + 1}", "Lower `lr`.")

    @abstractmethod
    def _step(self, facts: Tensor, generator: torch.Generator) -> float:
        """Returns the loss."""

    @abstractmethod
    def scorer(self) -> Scorer: ...

    @abstractmethod
    def state(self) -> dict[str, Tensor]:
        """The tensors themselves, so that copying into them restores it."""


class SoftmaxLearner(Learner):
    """Reciprocal relations, a softmax over negatives that a batch shares, and N3 (Lacroix et al. 2018).

    HolE is trained as the ComplEx that its Fourier transform is.
    """

    def __init__(self, facts: Ids, entities: int, relations: int, options: WholeGraphOptions) -> None:
        super().__init__(facts, options)
        self._relations = relations
        self._interaction: Any = INTERACTIONS[options.model](options.dim, self._device)
        self._plain = ComplEx(options.dim)
        generator = torch.Generator().manual_seed(options.seed)
        starts = (
            torch.randn(rows, options.dim, generator=generator) * _START_SCALE for rows in (entities, 2 * relations)
        )
        self._entities, self._arcs = (
            SparseTable(self._interaction.from_vectors(each.to(self._device)), unit_ball=False) for each in starts
        )

    def _step(self, facts: Tensor, generator: torch.Generator) -> float:
        sources = torch.cat((facts[:, 0], facts[:, 2]))
        arcs = torch.cat((facts[:, 1], facts[:, 1] + self._relations))
        count = len(self._entities.values)
        is_sampled = self._options.negatives < count
        drawn = (
            torch.randint(count, (self._options.negatives,), generator=generator) if is_sampled else torch.arange(count)
        )
        ids = torch.cat((sources, drawn.to(self._device)))
        touched = self._entities.values.index_select(0, ids).requires_grad_()
        steps = self._arcs.values.index_select(0, arcs).requires_grad_()
        own, negatives = touched.split((len(sources), len(drawn)))
        targets = own.roll(len(facts), 0)
        queries = self._plain.tail_query(own, steps)
        right = (queries * targets).sum(dim=1)
        total = (queries @ negatives.T).logsumexp(dim=1)
        if is_sampled:
            # The sample stands for all entities. The source is the likeliest wrong answer, and is seldom drawn.
            rivals = total + math.log(count / len(drawn)), (queries * own).sum(dim=1), right
            total = torch.stack(rivals).logsumexp(dim=0)
        loss = (total - right).sum() + self._options.regularisation * (2 * _cubed_moduli(own) + _cubed_moduli(steps))
        to_entities, to_arcs = torch.autograd.grad(loss, (touched, steps))
        self._entities.step(ids, to_entities, self._options.lr or 0.2)
        self._arcs.step(arcs, to_arcs, self._options.lr or 0.2)
        return float(loss.item())

    def scorer(self) -> Scorer:
        interaction = self._interaction
        arcs = interaction.to_vectors(without_gain(interaction, self._arcs.values))
        return Reciprocal(self._options.model, interaction.to_vectors(self._entities.values).clone(), arcs)

    def state(self) -> dict[str, Tensor]:
        tables = {"entities": self._entities, "arcs": self._arcs}
        return {f"{name}/{part}": getattr(own, part) for name, own in tables.items() for part in ("values", "squares")}


class StockLearner(Learner):
    """A model of PyKEEN's with its own loss and regulariser, and a few corrupted ends for each fact."""

    _CORRUPTED = 8

    def __init__(self, facts: Ids, entities: int, relations: int, options: WholeGraphOptions) -> None:
        super().__init__(facts, options)
        self._model = stock_model(options, entities, relations).to(self._device)
        self._optimiser = torch.optim.Adagrad(self._model.parameters(), lr=options.lr or 0.1)

    def _step(self, facts: Tensor, generator: torch.Generator) -> float:
        model = self._model.train()
        wrong = facts[:, None].repeat(1, self._CORRUPTED, 1)
        drawn = torch.randint(model.num_entities, wrong.shape[:2], generator=generator).to(self._device)
        wrong[:, ::2, 0] = drawn[:, ::2]
        wrong[:, 1::2, 2] = drawn[:, 1::2]
        negative = model.score_hrt(wrong.flatten(0, 1)).view(wrong.shape[:2])
        loss = model.loss.process_slcwa_scores(model.score_hrt(facts), negative, num_entities=model.num_entities)
        self._optimiser.zero_grad()
        (loss + model.collect_regularization_term()).backward()
        self._optimiser.step()
        model.post_parameter_update()
        return float(loss.item())

    def scorer(self) -> Scorer:
        return Stock(self._model)

    def state(self) -> dict[str, Tensor]:
        sums = {f"sums/{at}": each["sum"] for at, each in enumerate(self._optimiser.state.values())}
        return dict(self._model.state_dict()) | sums


def learner_for(facts: Ids, entities: int, relations: int, options: WholeGraphOptions) -> Learner:
    return (SoftmaxLearner if options.model in OWN_MODELS else StockLearner)(facts, entities, relations, options)


def stock_model(options: WholeGraphOptions, entities: int, relations: int) -> Any:
    from pykeen.models import ERModel, model_resolver
    from pykeen.triples import KGInfo

    logging.getLogger("pykeen").setLevel(logging.ERROR)
    known = {name: kind for name, kind in model_resolver.lookup_dict.items() if issubclass(kind, ERModel)}
    if options.model not in known:
        raise InputError(f"PyKEEN has no model '{options.model}'", suggest(options.model, known))
    sizes = KGInfo(num_entities=entities, num_relations=relations, create_inverse_triples=False)
    try:
        model = known[options.model](triples_factory=sizes, embedding_dim=options.dim, random_seed=options.seed)
    except (AssertionError, AttributeError, TypeError, ValueError):
        cause = f"PyKEEN's {options.model} needs more than a graph's size to be built"
        raise InputError(cause, "Choose another, such as transe, distmult or rotate.") from None
    return model.reset_parameters_()


def _cubed_moduli(rows: Tensor) -> Tensor:
    squares = rows[:, ::2].square() + rows[:, 1::2].square()
    return (squares * (squares + 1e-30).sqrt()).sum()
