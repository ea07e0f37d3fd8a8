"""Finding a model on disk or on the Hugging Face hub, and loading it quietly."""

import json
import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_path
from kgnli.io.progress import log
from kgnli.io.settings import Settings
from kgnli.io.stamps import ChangedError, Watch, read_unchanged

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# On a GPU, transformers would otherwise fetch kernels from the hub for every model, and fail without a network.
os.environ.setdefault("USE_HUB_KERNELS", "NO")

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_ROOT_FILES = ("config.json", "modules.json")  # A static-embedding model may have only the second.

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Pinned:
    """A model and its exact version: the commit on the hub, or the hash of a folder."""

    name: str
    revision: str
    watch: Watch | None = field(default=None, compare=False, repr=False)  # Of a folder, since before it was hashed.

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Around reading its files. What it gives is cached under `revision`, so they must be the hashed ones."""
        watch = self.watch
        if watch and watch.has_changed():
            watch = Watch([Path(self.name)])
            if hash_path(Path(self.name)) != self.revision:
                raise ChangedError(self.name)
        yield
        if watch:
            watch.check()

    @property
    def hub_revision(self) -> str | None:
        return None if Path(self.name).is_dir() else self.revision

    def file(self, name: str) -> Path:
        """Downloaded on first use."""
        if Path(self.name).is_dir():
            return Path(self.name) / name
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(self.name, name, revision=self.revision))

    def has(self, name: str) -> bool:
        """The hub is asked once about each file: its cache also remembers those that a commit lacks."""
        if Path(self.name).is_dir():
            return self.file(name).is_file()
        from huggingface_hub import try_to_load_from_cache
        from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

        known = try_to_load_from_cache(self.name, name, revision=self.revision)
        if known is not None:
            return isinstance(known, str)
        try:
            return self.file(name).is_file()
        except LocalEntryNotFoundError as error:
            # A mirror's 404 lacks the hub's error code, so the client neither believes it nor remembers it.
            if getattr(getattr(error.__cause__, "response", None), "status_code", None) == 404:
                self._remember_missing(name)
                return False
            # Without the file, the model could be read with another pooling or no prefixes.
            cause = f"the hub cannot be reached, and its cache does not say whether {self.name} has a {name}"
            remedy = "Run once with the network. If the cached copy is whole, you can give its folder as the model."
            raise InputError(cause, remedy) from None
        except EntryNotFoundError:
            return False

    def _remember_missing(self, name: str) -> None:
        """As the hub's client does in its cache."""
        mark = _root_file(self.name, self.revision).parents[2] / ".no_exist" / self.revision / name
        with suppress(OSError):  # The cache may be read-only.
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()

    def settings(self, name: str) -> Any:
        """A JSON file of the model's; empty if there is none."""
        return json.loads(self.file(name).read_bytes()) if self.has(name) else {}


def suited_to(languages: Iterable[str], options: S) -> S:
    """The default encoder knows only English. Options that name none take a multilingual one where a KG needs it."""
    if "encoder" in options.model_fields_set or all(name.partition("-")[0] == "en" for name in languages):
        return options
    return options.model_copy(update={"encoder": MULTILINGUAL_ENCODER})


def pin(name: str, revision: str | None = None) -> Pinned:
    """Downloads one small file at most. Without a commit, the copy in the local hub cache comes first."""
    remedy = f"Give a folder that holds a Hugging Face model, or its full name on the hub, such as {DEFAULT_ENCODER}."
    if Path(name).is_dir():
        if not any((Path(name) / file).is_file() for file in _ROOT_FILES):
            raise InputError(f"the encoder's folder '{name}' has no config.json", remedy)
        model = read_unchanged([Path(name)], lambda watch: Pinned(name, hash_path(Path(name)), watch))
        if revision not in (None, model.revision):
            log.warning("The folder %s is not the recorded version of this model, so results may differ", name)
        return model
    try:
        return Pinned(name, _root_file(name, revision).parent.name)
    except Exception as error:  # The hub's client raises several unrelated families.
        version = f" at revision {revision}" if revision else ""
        reason = f"it is no folder, and the hub did not provide it{version} ({type(error).__name__})"
        raise InputError(f"unknown encoder '{name}': {reason}", f"{remedy} Its first use needs the network.") from error


def options_of(described: Mapping[str, str]) -> dict[str, Any]:
    """The params that give the encoder with this description, which an index or an augmented file records."""
    if "pooling" in described:
        return {key: value for key, value in described.items() if key != "name"}
    # Format 1 read every model in one way.
    return options_of({**described, "pooling": "mean", "query_prefix": "", "passage_prefix": ""}) | {"calibrate": False}


def _root_file(name: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    for file in _ROOT_FILES:
        cached = try_to_load_from_cache(name, file, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
    try:
        return Path(hf_hub_download(name, _ROOT_FILES[0], revision=revision))
    except RemoteEntryNotFoundError:
        return Path(hf_hub_download(name, _ROOT_FILES[1], revision=revision))


@contextmanager
def blaming(model: Pinned) -> Iterator[None]:
    """Turns a failure to load a model, of whichever library, into the user's error."""
    try:
        with model.unchanged():
            yield
    except InputError:
        raise
    except Exception as error:
        cause = f"the encoder '{model.name}' cannot be loaded ({str(error).partition(chr(10))[0]})"
        raise InputError(cause, "Use a model that sentence-transformers loads, and check the network.") from error


@contextmanager
def loading(model: Pinned) -> Iterator[None]:
    """As `blaming`, and hides transformers' load reports."""
    from transformers.utils import logging as transformers_logging

    verbosity = transformers_logging.get_verbosity()
    logging.getLogger("sentence_transformers").setLevel(logging.ERROR)
    transformers_logging.set_verbosity_error()
    hook = transformers_logging.set_tqdm_hook(lambda make, args, options: make(*args, **options | {"disable": True}))
    try:
        with blaming(model):
            yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        transformers_logging.set_tqdm_hook(hook)
