"""A run as params.yaml has it, and what a workspace must provide for it."""

from collections.abc import Iterable
from typing import Self

from pydantic import Field

from kgnli.embeddings.text.hub import suited_to
from kgnli.nli.options import RunOptions
from kgnli.retrieval.options import RetrievalOptions


class RunParams(RunOptions):
    retrieval: str
    published: float | None = Field(default=None, ge=0, le=100)
    published_dev: float | None = Field(default=None, ge=0, le=100)

    @property
    def needs_relation_vectors(self) -> bool:
        return self.has("triples")

    @property
    def needs_training_split(self) -> bool:
        return True

    @property
    def files(self) -> list[str]:
        """Those of the user's, besides vectors and encoders, on which its result depends."""
        return []

    def suited_to(self, languages: Iterable[str]) -> Self:
        return suited_to(languages, self) if self.needs_encoder else self

    def check_facts(self, retrieval: RetrievalOptions) -> None:
        """An error if this run cannot take the facts of such a retrieval."""
        self.check_retrieval(retrieval.method, retrieval.k, retrieval.hops)
