"""Gradient steps on the likelihood of the right queries, among those that a search found."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kgnli.retrieval.answers.features import Features
from kgnli.retrieval.answers.model import Model
from kgnli.retrieval.answers.parser import Prepared, distinct_parts

_BATCH = 24
_WORD_DROPOUT = 0.08

Derivation = tuple[int, ...]  # A query's moves.


class Choice(NamedTuple):
    """Between some queries and giving no answer, which is right where none of them is."""

    features: Features  # With only the elements that the queries use.
    parts: np.ndarray  # Each one's role, element, first token and stop. The first is no part.
    queries: np.ndarray  # Each one's parts, filled up with 0.
    is_right: np.ndarray
    weight: float


def choice_of(prepared: Prepared, right: Sequence[Derivation], wrong: Sequence[Derivation], weight: float) -> Choice:
    own = [prepared.moves.parts[list(moves)].reshape(-1, 3) for moves in (*right, *wrong)]
    own = [each[each[:, 0] > 0] for each in own]
    parts, places = distinct_parts(np.concatenate([np.array([[0, 0, -1]]), *own]))
    lengths = np.array(list(map(len, own)), int)
    queries = np.zeros((len(own), lengths.max(initial=1)), np.int64)
    queries[np.arange(queries.shape[1]) < lengths[:, None]] = places[1:]
    used, elements = np.unique(parts[:, 1], return_inverse=True)
    features = prepared.features
    anchors = np.vstack((features.anchors, [(0, 0)]))[parts[:, 2]]
    features = features._replace(pairs=features.pairs[used], elements=features.elements[used])
    return Choice(
        features, np.column_stack((parts[:, 0], elements, anchors)), queries, np.arange(len(own)) < len(right), weight
    )


def loss_of(model: Model, batch: Sequence[Choice]) -> Tensor:
    encoded = model.encode([each.features for each in batch], _WORD_DROPOUT)
    first_element = np.cumsum([0, *(len(each.features.elements) for each in batch)])
    first_part = np.cumsum([0, *(len(each.parts) for each in batch)])
    parts = torch.from_numpy(
        np.concatenate(
            [each.parts + np.array([0, first, 0, 0]) for each, first in zip(batch, first_element, strict=False)]
        )
    )
    owner = torch.arange(len(batch)).repeat_interleave(torch.from_numpy(np.diff(first_part)))
    own, explained = model.score(encoded, owner, parts[:, 0], parts[:, 1], parts[:, 2:])
    counts = np.array([len(each.queries) for each in batch])
    width = max(each.queries.shape[1] for each in batch)
    padded = [
        np.pad(each.queries, ((0, 0), (0, width - each.queries.shape[1]))) + first
        for each, first in zip(batch, first_part, strict=False)
    ]
    queries = torch.from_numpy(np.concatenate(padded))
    covered = torch.nn.functional.embedding_bag(queries, explained, mode="max")
    need = encoded.need.repeat_interleave(torch.from_numpy(counts), dim=0)
    scores = own[queries].sum(dim=1) + ((covered - 1) * need).sum(dim=1)
    is_query = torch.from_numpy(np.arange(counts.max()) < counts[:, None])
    table = torch.full(is_query.shape, -1e4).masked_scatter(is_query, scores)
    is_right = is_query.masked_scatter(is_query, torch.from_numpy(np.concatenate([each.is_right for each in batch])))
    table = torch.column_stack((table, encoded.none))
    is_right = torch.column_stack((is_right, ~is_right.any(dim=1)))
    losses = table.logsumexp(dim=1) - table.masked_fill(~is_right, -1e4).logsumexp(dim=1)
    return losses @ torch.tensor([each.weight for each in batch]) / _BATCH


def train(model: Model, optimiser: torch.optim.Optimizer, choices: Sequence[Choice], rates: Sequence[float]) -> float:
    """One pass for each learning rate. Returns the last one's mean loss."""
    model.train()
    rng = random.Random(len(choices))
    total = 0.0
    for rate in rates:
        optimiser.param_groups[0]["lr"] = rate
        ordered = sorted(choices, key=lambda each: len(each.features.words) + 8 * rng.random())
        batches = [ordered[at : at + _BATCH] for at in range(0, len(ordered), _BATCH)]
        total = 0.0
        for batch in rng.sample(batches, len(batches)):
            loss = loss_of(model, batch)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(model.parameters(), 2)
            optimiser.step()
            total += loss.item() / len(batches)
    model.eval()
    return total
