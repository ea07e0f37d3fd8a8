import numpy as np
import pytest

from kgnli.kg.builder import _in_order


@pytest.mark.parametrize("largest", [1, 5, 70_000, 2**31 - 2])
def test_facts_are_ordered_as_lexsort_orders_them(largest):
    rng, ids = np.random.default_rng(0), np.array([-1, 0, 1, largest - 1, largest], np.int32)
    columns = rng.choice(ids[1:], 300), rng.choice(ids, 300), rng.choice(ids, 300), rng.integers(0, 3, 300) / -2
    assert _in_order(*columns).tolist() == np.lexsort(columns[::-1]).tolist()
