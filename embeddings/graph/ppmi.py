"""Concept vectors from which concepts share edges, after ConceptNet-PPMI (Speer et al. 2017)."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from kgnli.embeddings.graph.triples import Triples
from kgnli.embeddings.vectors import NamedVectors

_SMOOTHING = 0.75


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
    left, strengths, _ = randomized_svd(matrix, min(dim, matrix.shape[0]), random_state=seed)
    values = np.pad(left * np.sqrt(strengths), ((0, 0), (0, dim - len(strengths))))
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    kept = np.flatnonzero(lengths)
    return NamedVectors([triples.entities[at] for at in kept], (values[kept] / lengths[kept]).astype(np.float32))
