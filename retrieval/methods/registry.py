"""The retrieval methods. Each module has a class `Method`, and is imported only when used, as some need torch."""

from typing import NamedTuple


class Entry(NamedTuple):
    module: str
    needs_encoder: bool


METHODS = {
    "heuristic": Entry("retrieval.methods.heuristic", needs_encoder=False),
    "contextual": Entry("retrieval.methods.contextual", needs_encoder=True),
}
DEFAULT_METHOD = "contextual"
