"""Concept vectors from which concepts share edges, after ConceptNet-PPMI (Speer et al. 2017)."""

import numpy as np
import torch
from scipy import sparse

from kgnli.embeddings.graph.triples import Triples
from kgnli.embeddings.vectors import NamedVectors

_SMOOTHING = 0.75
_OVERSAMPLING = 10
_POWER_ITERATIONS = 7


def ppmi_matrix(triples: Triples) -> sparse.csr_array:
    """Positive pointwise mutual information of each concept with its neighbours, in either direction."""
    ends = np.concatenate((triples.train, triples.dev, triples.test))[:, [0, 2]]
    places = np.concatenate((ends, ends[:, ::-1])).T
    size = len(triples.entities)
    counts = sparse.csr_array((np.ones(places.shape[1]), tuple(places)), (size, size)).tocoo()
    totals = counts.sum(axis=1)
    contexts = totals**_SMOOTHING / (totals**_SMOOTHING).sum()
    counts.data = np.log(counts.data / totals[counts.row] / contexts[counts.col]).clip(min=0)
    return counts.tocsr().astype(np.float32)


def ppmi_vectors(triples: Triples, dim: int, seed: int) -> NamedVectors:
    """Unit vectors. A graph with fewer than `dim` concepts leaves the last dimensions 0."""
    matrix = ppmi_matrix(triples)
    left, strengths = _truncated_svd(matrix, dim, seed)
    values = np.pad(left * np.sqrt(strengths), ((0, 0), (0, dim - len(strengths))))
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    kept = np.flatnonzero(lengths)
    return NamedVectors([triples.entities[at] for at in kept], (values[kept] / lengths[kept]).astype(np.float32))


def _truncated_svd(matrix: sparse.csr_array, rank: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    entries = matrix.tocoo()
    places = torch.from_numpy(np.stack(entries.coords))
    tensor = torch.sparse_coo_tensor(places, entries.data, entries.shape, check_invariants=False)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        left, strengths, _ = torch.svd_lowrank(tensor, min(rank + _OVERSAMPLING, matrix.shape[0]), _POWER_ITERATIONS)
    return left[:, :rank].numpy(), strengths[:rank].numpy()
