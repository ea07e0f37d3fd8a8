"""The ids by which facts are cited."""

from itertools import product

import xxhash

_TWO_LETTERS = ["".join(each) for each in product("abcdefghijklmnopqrstuvwxyz234567", repeat=2)]  # Base 32.


def fact_id(*parts: str | None) -> str:
    """Ten letters and digits that depend on nothing but the fact."""
    bits = xxhash.xxh3_64_intdigest("\0".join(filter(None, parts)).encode())
    return "".join([_TWO_LETTERS[bits >> shift & 1023] for shift in (54, 44, 34, 24, 14)])
