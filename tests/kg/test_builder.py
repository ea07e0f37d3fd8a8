import numpy as np
import pytest

from kgnli.kg.builder import _TIE_BREAKS, _distinct_in_order


@pytest.mark.parametrize("largest", [1, 5, 70_000, 2**31 - 2])
def test_facts_are_ordered_as_lexsort_orders_them_and_the_heaviest_duplicate_stays(largest):
    rng = np.random.default_rng(0)
    ids = np.array([0, 1, largest - 1, largest, -1], np.int32)
    facts = {name: rng.integers(0, 2, 300) for name in ("qualifiers", *_TIE_BREAKS)}
    facts |= {"head": rng.integers(0, 4, 300), "relation": rng.choice(ids, 300), "tail": rng.integers(-1, 4, 300)}
    facts["weight"] = rng.permutation(300) / 2
    keys = [
        ids[facts["head"]],
        facts["relation"],
        ids[facts["tail"]],
        facts["head"],
        facts["tail"],
        facts["qualifiers"],
    ]
    first = {}
    for row in np.lexsort([*keys, -facts["weight"]][::-1]).tolist():
        first.setdefault(tuple(key[row] for key in keys), row)
    assert _distinct_in_order(facts, ids).tolist() == list(first.values())
