"""What a retrieval method is given, and what it provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from kg.store import Ids
from kg.union import GraphUnion
from retrieval.analysis import Analyser
from retrieval.facts import Hit, Pair
from retrieval.options import RetrievalOptions

if TYPE_CHECKING:
    from retrieval.vectors import FactVectors


class BaseMethod(ABC):
    """A pair's hits depend on that pair alone, and a smaller k gives a prefix of them."""

    vectors: "FactVectors"  # Set for the methods that are registered as needing the encoder.

    def __init__(self, graphs: GraphUnion, analyser: Analyser, options: RetrievalOptions) -> None:
        self.graphs, self.analyser, self.options = graphs, analyser, options

    def reach(self, pairs: Sequence[Pair]) -> Ids:
        """The facts whose vectors `retrieve` will ask for, whatever k is."""
        return np.empty(0, np.int64)

    @abstractmethod
    def retrieve(self, pairs: Sequence[Pair]) -> list[list[Hit]]:
        """Each pair's facts, best first."""
