"""The schema of params.yaml. `docs/params.md` explains each param."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from kgnli.embeddings.graph.options import EmbeddingOptions, WholeGraphOptions
from kgnli.io.errors import InputError, suggest
from kgnli.io.settings import Location, Settings
from kgnli.io.sources import is_database_url, split_member
from kgnli.io.tables.layout import TableOptions
from kgnli.kg.options import GraphOptions
from kgnli.nli.params import RunParams as RunParams
from kgnli.pipeline.splits import NO_SPLIT as NO_SPLIT
from kgnli.retrieval.options import RetrievalOptions, ScaleOptions
from kgnli.trials.options import TrialParams

Split = Literal["train", "dev", "test"]
SPLITS: tuple[Split, ...] = ("train", "dev", "test")
NOUNS = {"downloads": "download", "kgs": "KG", "datasets": "data set", "retrievals": "retrieval", "runs": "run"}


def check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,99}", name):
        raise InputError(f"{name!r} cannot be a name", "Start with a letter, and use only letters, digits, _ and -.")
    return name


def is_url(text: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+]+://", text, re.IGNORECASE))


def refuse_database(source: str) -> None:
    if is_database_url(source):
        cause = "DVC cannot tell when a database changes, and params.yaml would hold its password"
        raise InputError(cause, "Export its tables to a folder or a SQLite file, or give the URL to --kg.")


def _check_path(path: str) -> str:
    refuse_database(path)
    if is_url(path):
        raise InputError("a URL cannot be a source", "Put it under `downloads`, and write downloads/NAME here.")
    if not path or path.startswith("~"):
        raise InputError(
            f"DVC cannot follow the path {path!r}", f"Write it in full, or {NO_SPLIT} for an absent split."
        )
    return path


Name = Annotated[str, AfterValidator(check_name)]
SourcePath = Annotated[str, AfterValidator(_check_path)]


class DownloadParams(Settings):
    url: str = Field(pattern=r"^https?://")
    sha256: str | None = Field(default=None, pattern=r"^[0-9a-fA-F]{64}$")


def _as_switch(embed: object) -> object:
    return {} if embed is True else None if embed is False else embed


class GraphParams(GraphOptions):
    source: SourcePath
    embed: Annotated[WholeGraphOptions | None, BeforeValidator(_as_switch)] = None

    @property
    def name_files(self) -> list[str]:
        return [split_member(name)[0] for name in self.names]

    @field_validator("names")
    @classmethod
    def _can_be_followed(cls, names: list[str]) -> list[str]:
        return list(map(_check_path, names))


class DatasetParams(TableOptions):
    train: SourcePath
    dev: SourcePath
    test: SourcePath
    members: dict[Split, str] = Field(default_factory=dict)

    @property
    def splits(self) -> dict[Split, str]:
        return {split: getattr(self, split) for split in SPLITS if getattr(self, split) != NO_SPLIT}

    @model_validator(mode="after")
    def _has_a_split(self) -> Self:
        if not self.splits:
            raise InputError("no split has a file", "Give at least one of train, dev and test.")
        return self


class HeldOut(Settings):
    dev: str
    test: str


class EmbedParams(EmbeddingOptions):
    held_out: HeldOut | None = None
    source: SourcePath | None = None


class RetrievalParams(ScaleOptions, RetrievalOptions):
    dataset: str
    kgs: list[str] = Field(min_length=1)
    embed: Annotated[EmbedParams | None, BeforeValidator(_as_switch)] = None

    @field_validator("kgs")
    @classmethod
    def _distinct(cls, kgs: list[str]) -> list[str]:
        if len(set(kgs)) < len(kgs):
            raise InputError("a KG is listed twice", "List each once.")
        return kgs


def _as_grids(study: object) -> object:
    return study if isinstance(study, list) else [study or {}]


def _of_its_kind(run: object) -> object:
    return TrialParams.model_validate(run) if isinstance(run, dict) and "kind" in run else run


class Params(Settings):
    downloads: dict[Name, DownloadParams]
    kgs: dict[Name, GraphParams]
    datasets: dict[Name, DatasetParams]
    retrievals: dict[Name, RetrievalParams]
    runs: dict[Name, Annotated[RunParams, BeforeValidator(_of_its_kind)]]
    studies: dict[Name, Annotated[list[dict[str, Any]], BeforeValidator(_as_grids)]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _choose_encoders(self) -> Self:
        for name, retrieval in self.retrievals.items():
            self.retrievals[name] = retrieval.suited_to(self._languages(retrieval))
        for name, run in self.runs.items():
            self.runs[name] = self.with_suited_encoder(run)
        return self

    def with_suited_encoder(self, run: RunParams) -> RunParams:
        retrieval = self.retrievals.get(run.retrieval)
        return run.suited_to(self._languages(retrieval)) if retrieval else run

    def _languages(self, retrieval: RetrievalParams) -> list[str]:
        return [self.kgs[kg].language for kg in retrieval.kgs if kg in self.kgs]

    def references(self) -> Iterator[tuple[Location, str, str]]:
        """Each place that names another entry, with that entry's section and name."""
        paths: list[tuple[Location, str]] = [(("kgs", name, "source"), kg.source) for name, kg in self.kgs.items()]
        paths += [(("kgs", name, "names"), path) for name, kg in self.kgs.items() for path in kg.name_files]
        for name, dataset in self.datasets.items():
            paths += [(("datasets", name, split), path) for split, path in dataset.splits.items()]
        paths += [(at, path) for at, path, _ in self.vector_files()]
        for name, run in self.runs.items():
            yield ("runs", name, "retrieval"), "retrievals", run.retrieval
            yield from [(("runs", name, "wordnet"), "kgs", run.wordnet)] if run.wordnet else []
        yield from (
            (at, "downloads", path.removeprefix("downloads/")) for at, path in paths if path.startswith("downloads/")
        )
        for name, retrieval in self.retrievals.items():
            yield ("retrievals", name, "dataset"), "datasets", retrieval.dataset
            yield from ((("retrievals", name, "kgs"), "kgs", kg) for kg in retrieval.kgs)
            if retrieval.embed and (held := retrieval.embed.held_out):
                yield from ((("retrievals", name, "embed", "held_out"), "kgs", kg) for kg in (held.dev, held.test))

    def vector_files(self) -> Iterator[tuple[Location, str, str | None]]:
        """Each file of pretrained vectors, with the place that names it and its member."""
        for name, retrieval in self.retrievals.items():
            if retrieval.embed and retrieval.embed.source:
                yield ("retrievals", name, "embed", "source"), retrieval.embed.source, retrieval.embed.member
        for name, run in self.runs.items():
            if run.word_vectors:
                yield ("runs", name, "word_vectors"), run.word_vectors, run.word_vectors_member

    def embedding(self, retrieval: str, cells: Iterable[RunParams] = ()) -> EmbedParams | None:
        """A retrieval is embedded if it asks to be, or if one of its runs or of these `cells` needs vectors."""
        needed = any(run.retrieval == retrieval and run.needs_vectors for run in (*self.runs.values(), *cells))
        return self.retrievals[retrieval].embed or (EmbedParams() if needed else None)

    def check_run(self, run: RunParams) -> None:
        retrieval = self.retrievals[run.retrieval]
        run.check_facts(retrieval)
        if run.word_vectors:
            _check_path(run.word_vectors)
        if run.needs_relation_vectors and retrieval.embed and not retrieval.embed.is_trained:
            cause = f"the model {run.model} needs vectors of relations, and `{retrieval.embed.model}` has none"
            raise InputError(cause, f"Embed '{run.retrieval}' with hole, transh or complex.")
        wanted = run.options.split if isinstance(run, TrialParams) else None
        if wanted and wanted not in self.datasets[retrieval.dataset].splits:
            raise InputError(f"the data set '{retrieval.dataset}' has no {wanted} split", "Choose another `split`.")
        if run.needs_training_split and "train" not in self.datasets[retrieval.dataset].splits:
            raise InputError(f"the data set '{retrieval.dataset}' has no training split", "Give it one.")

    def entry(self, section: str, name: str) -> Any:
        entries = getattr(self, section)
        if name not in entries:
            raise InputError(f"there is no {NOUNS[section]} '{name}'", suggest(name, entries))
        return entries[name]
