"""A run as params.yaml has it, and what a workspace must provide for it."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import Field, SerializeAsAny, model_validator

from kgnli.embeddings.hardware import Device
from kgnli.embeddings.text.hub import suited_to
from kgnli.io.errors import InputError
from kgnli.io.settings import Settings, unknown_key
from kgnli.nli.models.options import BertOptions, MatchLSTMOptions, WordOptions
from kgnli.nli.models.registry import option_names, options_class
from kgnli.nli.options import RunOptions, TrainingOptions
from kgnli.retrieval.options import RetrievalOptions

WORKSPACE_KEYS = ("retrieval", "published", "published_dev")


class RunParams(Settings):
    """Users write the model's `options` beside the other keys."""

    retrieval: str
    published: float | None = Field(default=None, ge=0, le=100)
    published_dev: float | None = Field(default=None, ge=0, le=100)
    options: SerializeAsAny[RunOptions]

    @model_validator(mode="before")
    @classmethod
    def _gather_options(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        own = {key: value for key, value in values.items() if key not in WORKSPACE_KEYS}
        kind = cls.options_class(own)
        _refuse_unknown(own, {*kind.model_fields, *WORKSPACE_KEYS})
        return {key: values[key] for key in values if key not in own} | {"options": kind.model_validate(own)}

    @classmethod
    def options_class(cls, values: dict[str, Any]) -> type[RunOptions]:
        if "model" not in values:
            _refuse_unknown(values, {*option_names(), *WORKSPACE_KEYS})
        elif set("/:") & set(str(values["model"])):
            raise InputError(
                f"{values['model']} is no model that kgnli trains", "To try it as it is, add `kind: trial`."
            )
        return options_class(values)

    @property
    def is_trial(self) -> bool:
        return False

    @property
    def model(self) -> str:
        return self.options.model

    @property
    def device(self) -> Device:
        return self.options.device if isinstance(self.options, TrainingOptions) else "cpu"

    @property
    def word_vectors(self) -> str | None:
        return self.options.word_vectors if isinstance(self.options, WordOptions) else None

    @property
    def word_vectors_member(self) -> str | None:
        return self.options.word_vectors_member if isinstance(self.options, WordOptions) else None

    @property
    def wordnet(self) -> str | None:
        return self.options.wordnet if isinstance(self.options, MatchLSTMOptions) else None

    @property
    def encoder(self) -> str:
        """The Hugging Face model that it starts from, if any."""
        return self.options.encoder if isinstance(self.options, BertOptions) else ""

    @property
    def revision(self) -> str | None:
        return self.options.revision if isinstance(self.options, BertOptions) else None

    @property
    def needs_encoder(self) -> bool:
        return bool(self.encoder)

    @property
    def needs_vectors(self) -> bool:
        return self.options.needs_vectors

    @property
    def needs_relation_vectors(self) -> bool:
        return self.options.needs_relation_vectors

    @property
    def needs_training_split(self) -> bool:
        return True

    @property
    def files(self) -> list[str]:
        """Those of the user's, besides vectors and encoders, on which its result depends."""
        return []

    def applicable(self) -> dict[str, Any]:
        return self.options.applicable()

    def flat(self) -> dict[str, Any]:
        """As a user would write it, with the defaults filled in."""
        return self.model_dump(include=set(WORKSPACE_KEYS)) | self.applicable()

    def suited_to(self, languages: Iterable[str]) -> Self:
        if not isinstance(self.options, BertOptions):
            return self
        return self.model_copy(update={"options": suited_to(languages, self.options)})

    def check_facts(self, retrieval: RetrievalOptions) -> None:
        """An error if this run cannot take the facts of such a retrieval."""
        self.options.check_facts(retrieval.method, retrieval.output, retrieval.k)


def _refuse_unknown(keys: Iterable[str], known: set[str]) -> None:
    for key in keys:
        if key not in known:
            raise unknown_key(str(key), sorted(known))
