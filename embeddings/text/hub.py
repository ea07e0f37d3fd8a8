"""Finding a model on disk or on the Hugging Face hub, and loading it quietly."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from kgnli.io.errors import InputError
from kgnli.io.hashes import hash_path
from kgnli.io.settings import Settings

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Pinned:
    """A model and its exact version: the commit on the hub, or the hash of a folder."""

    name: str
    revision: str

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
        from huggingface_hub.errors import EntryNotFoundError

        try:
            return self.file(name).is_file()
        except EntryNotFoundError:
            return False


def suited_to(languages: Iterable[str], options: S) -> S:
    """The default encoder knows only English. Options that name none take a multilingual one where a KG needs it."""
    if "encoder" in options.model_fields_set or all(name.partition("-")[0] == "en" for name in languages):
        return options
    return options.model_copy(update={"encoder": MULTILINGUAL_ENCODER})


def pin(name: str, revision: str | None = None) -> Pinned:
    """Downloads at most `config.json`. A copy in the local hub cache comes first, so results hold still."""
    remedy = f"Give a folder that holds a Hugging Face model, or its full name on the hub, such as {DEFAULT_ENCODER}."
    if Path(name).is_dir():
        if not (Path(name) / "config.json").is_file():
            raise InputError(f"the encoder's folder '{name}' has no config.json", remedy)
        return Pinned(name, hash_path(Path(name)))
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
        if not isinstance(config, str):
            config = hf_hub_download(name, "config.json", revision=revision)
    except Exception as error:  # The hub's client raises several unrelated families.
        cause = f"unknown encoder '{name}': it is no folder, and the hub did not provide it ({type(error).__name__})"
        raise InputError(cause, f"{remedy} Its first use needs the network.") from error
    return Pinned(name, Path(config).parent.name)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turns a failure to load a model, of whichever library, into the user's error."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = f"the encoder '{name}' cannot be loaded ({str(error).partition(chr(10))[0]})"
        raise InputError(cause, "Use a BERT-like model with safetensors weights, and check the network.") from error


@contextmanager
def loading(name: str) -> Iterator[None]:
    """As `blaming`, and hides transformers' load reports."""
    from transformers.utils import logging as transformers_logging

    verbosity = transformers_logging.get_verbosity()
    logging.getLogger("sentence_transformers").setLevel(logging.ERROR)
    transformers_logging.set_verbosity_error()
    hook = transformers_logging.set_tqdm_hook(lambda make, args, options: make(*args, **options | {"disable": True}))
    try:
        with blaming(name):
            yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        transformers_logging.set_tqdm_hook(hook)
