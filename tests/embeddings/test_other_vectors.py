import gzip
import math
import pickle
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from kgnli.embeddings.graph.ppmi import ppmi_matrix, ppmi_vectors
from kgnli.embeddings.graph.pretrained import read_concept_vectors
from kgnli.embeddings.graph.triples import split
from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from tests.embeddings.test_graph import CLIQUES, table
from tests.helpers import write

TERMS = {"/c/de/nan": [9.0, 9.0], "/c/en/ice_cream": [1.0, 2.0], "/c/en/nan": [3.0, 4.0], "/c/en/zebra": [5.0, 6.0]}
EXPECTED = {"ice cream": [1.0, 2.0], "nan": [3.0, 4.0]}


def read(path):
    vectors = read_concept_vectors(Source(Path(path)), {"ice cream", "nan", "absent"}, ["en"])
    return dict(zip(vectors.names, vectors.values.tolist(), strict=True))


def frame():
    return pd.DataFrame(list(TERMS.values()), index=pd.Index(list(TERMS), dtype=object), dtype=np.float32)


def test_ppmi_follows_its_formula():
    triples = split([table([("a", "r", "b"), ("a", "s", "b"), ("c", "r", "a")])], 0)
    contexts = 3**0.75 + 2**0.75 + 1
    assert ppmi_matrix(triples)[0, 1] == pytest.approx(math.log(2 / 3 / (2**0.75 / contexts)))
    assert ppmi_matrix(triples)[1, 2] == 0


def test_ppmi_puts_concepts_with_the_same_neighbours_together():
    vectors = ppmi_vectors(CLIQUES, dim=30, seed=0)
    cliques = np.array([int(name) // 6 for name in vectors.names])
    cosines, together = vectors.values @ vectors.values.T, cliques[:, None] == cliques
    assert cosines[together].min() > 0.9 > 0.1 > cosines[~together].max()


def test_numberbatch_is_read_with_or_without_uris():
    lines = "".join(f"{term} {a} {b}\n" for term, (a, b) in TERMS.items())
    assert read(write("all.txt.gz", gzip.compress(f"4 2\n{lines}".encode()))) == EXPECTED
    assert read(write("en.txt", "2 2\nice_cream 1 2\nnan 3 4\n")) == EXPECTED


def test_a_pandas_frame_is_read_without_unpickling_it():
    class Marker:
        def __reduce__(self):
            return Path.touch, (Path("unpickled").absolute(),)

    frame().to_hdf("ppmi.h5", key="mat")
    with h5py.File("ppmi.h5", "a") as file:
        file["mat/axis1"].attrs["name"] = np.bytes_(pickle.dumps(Marker(), protocol=0))
    assert read("ppmi.h5") == EXPECTED
    assert not Path("unpickled").exists()


def test_other_and_damaged_hdf5_files_are_refused():
    frame().rename(columns=str).to_hdf("table.h5", key="mat", format="table")
    with pytest.raises(InputError, match="no table of vectors"):
        read("table.h5")
    with pytest.raises(InputError, match="cut short"):
        read(write("cut.h5", Path("table.h5").read_bytes()[:600]))
