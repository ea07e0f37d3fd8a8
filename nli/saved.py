"""A run's folder: its model, its record and their checksums."""

import json
from pathlib import Path
from typing import Any

from kgnli.io.atomic import write_json
from kgnli.io.checksums import CHECKSUMS, verify_checksums
from kgnli.io.errors import InputError
from kgnli.nli.models.registry import MODELS, model_class, run_options
from kgnli.nli.predictions import PairClassifier

FORMAT_VERSION = 3  # 2 has no `architecture`. 1 has no checksums either, and its predictions have no `truncated`.
MODEL = "model.json"
RECORD = "run.json"
RETRAIN = "Restore it with `dvc checkout`, or delete the run's folder and train it again with `dvc repro`."


def save_model(model: PairClassifier, folder: Path) -> None:
    described = {"format_version": FORMAT_VERSION, "options": model.options.applicable(), "labels": model.labels}
    write_json(folder / MODEL, described | model.save(folder))


def load_model(folder: Path, device: str = "cpu") -> PairClassifier:
    if not any((folder / name).exists() for name in (MODEL, RECORD, CHECKSUMS)):
        raise InputError("there is no trained model here", "Run `dvc repro`.", file=folder)
    saved = read_json(folder / MODEL)
    if saved["format_version"] > 1:
        verify_checksums(folder, RETRAIN)
    try:
        options = run_options(**stored_options(saved))
        model: PairClassifier = model_class(options.model).load(options, saved, folder, device)
    except (LookupError, TypeError):
        raise InputError("this file is damaged", RETRAIN, file=folder / MODEL) from None
    return model


def stored_options(saved: dict[str, Any]) -> dict[str, Any]:
    """From either of the folder's descriptions."""
    options: dict[str, Any] = saved["options"]
    has_choice = "architecture" in MODELS[options["model"]].options.model_fields
    return {"architecture": "original"} | options if has_choice else options


def read_json(path: Path) -> dict[str, Any]:
    """One of the folder's two descriptions, if this kgnli can read its format."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        version = int(content["format_version"])
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError("this file is missing or damaged", RETRAIN, file=path) from None
    check_version(version, path)
    return content


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        cause = f"a later kgnli saved this: it has format {version}, and this kgnli reads up to {FORMAT_VERSION}"
        raise InputError(cause, "Upgrade kgnli.", file=path)
