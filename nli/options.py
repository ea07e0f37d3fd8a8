"""What every run has, and how a model is trained. Each model's own options are in `models/options.py`."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from kgnli.embeddings.hardware import Device, Precision
from kgnli.io.errors import InputError
from kgnli.io.settings import Settings, one_of
from kgnli.nli.dropout import PRESETS, default_sites
from kgnli.retrieval.augmented.schema import Output

Rate = Annotated[float, Field(ge=0, lt=1)]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]

Knowledge = Literal["retrieved", "none", "shuffled"]
# A ranked list's facts as they are or as links at the pair's words, or each side's concepts from its graph.
Form = Literal["facts", "links", "concepts"]


class Condition(NamedTuple):
    """What a run is shown of each pair's facts."""

    form: Form | None = None
    knowledge: Knowledge = "none"
    k: int | None = None
    seed: int = 0

    @property
    def reads_facts(self) -> bool:
        return self.knowledge != "none"


class RunOptions(Settings):
    needs_vectors: ClassVar[bool] = False  # Of the KG's entities.
    needs_relation_vectors: ClassVar[bool] = False

    model: str
    seed: int = Field(default=0, ge=0)

    @property
    def condition(self) -> Condition:
        return Condition(seed=self.seed)

    def applicable(self) -> dict[str, Any]:
        """The options that bear on this run, with their defaults filled in."""
        return self.model_dump()

    def check_facts(self, method: str, output: Output, k: int) -> None:
        """An error if this run cannot take the facts of such a retrieval."""


class ControlOptions(RunOptions):
    """For a model that reads the KG in some form, and so has controls."""

    knowledge: Knowledge = "retrieved"


class RankedListOptions(ControlOptions):
    form: ClassVar[Form] = "facts"

    k: Count | None = None

    @property
    def condition(self) -> Condition:
        return Condition(self.form, self.knowledge, self.k, self.seed)

    def check_facts(self, method: str, output: Output, k: int) -> None:
        if output.graphs:
            cause = f"the model {self.model} cannot use facts from the method `{method}`"
            raise InputError(cause, "Give it a retrieval whose method gives a ranked list, and not graphs.")
        if self.k and self.k > k:
            raise InputError(f"the run takes {self.k} facts, but only {k} are retrieved", "Raise the retrieval's k.")


class ConceptOptions(ControlOptions):
    needs_vectors = True

    @property
    def condition(self) -> Condition:
        return Condition("concepts", self.knowledge, None, self.seed)

    def check_facts(self, method: str, output: Output, k: int) -> None:
        if not output.graphs:
            cause = f"the model {self.model} cannot use facts from the method `{method}`"
            raise InputError(cause, "Give it a retrieval whose method gives each side's graph.")


class TrainingOptions(RunOptions):
    """The fields without a default get one from each family of models."""

    sites: ClassVar[tuple[str, ...]] = ()  # Of dropout.

    train_share: float = Field(default=1.0, gt=0, le=1)
    epochs: Count
    patience: Count = 3
    batch_size: Count = 32
    lr: Positive
    warmup: float = Field(default=0.1, ge=0, le=1)
    weight_decay: NonNegative
    dropout: Any = None
    dropout_rate: Rate
    precision: Precision = "auto"
    device: Device = "auto"

    @property
    def dropout_sites(self) -> tuple[str, ...]:
        """Its own, and those of any model within it."""
        return self.sites

    def rates(self, training_pairs: int) -> dict[str, float]:
        if isinstance(self.dropout, dict):
            return {site: float(rate) for site, rate in self.dropout.items()}
        sites = PRESETS[self.dropout] if isinstance(self.dropout, str) else self.dropout
        if sites is None:
            sites = default_sites(self.dropout_sites, training_pairs)
        return dict.fromkeys(sites, self.dropout_rate)

    @field_validator("dropout")
    @classmethod
    def _dropout_form(cls, dropout: Any) -> Any:
        if isinstance(dropout, str):
            return one_of(dropout, PRESETS, "dropout preset")
        rates = dropout.values() if isinstance(dropout, dict) else ()
        if isinstance(dropout, dict | list | None) and all(isinstance(r, int | float) and 0 <= r < 1 for r in rates):
            return dropout
        remedy = "Give a preset, a list of sites, or a rate below 1 for each site. One rate for all is `dropout_rate`."
        raise InputError(f"{dropout!r} is not understood", remedy)

    @model_validator(mode="after")
    def _known_sites(self) -> Self:
        for site in self.dropout if isinstance(self.dropout, list) else self.rates(0):
            one_of(str(site), self.dropout_sites, f"dropout site of {self.model}:")
        return self


def not_applicable(name: str, model: str) -> InputError:
    return InputError(f"`{name}` does not apply to the model {model}", "Remove it, or change the model.")
