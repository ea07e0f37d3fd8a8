"""Adding and removing entries of params.yaml, with what follows from each."""

from collections.abc import Mapping
from typing import Any

from kgnli.io.errors import InputError
from kgnli.io.settings import free_name
from kgnli.io.sources import split_member
from kgnli.pipeline.downloads import fetch
from kgnli.pipeline.params import NOUNS, check_name, is_url, refuse_database
from kgnli.pipeline.paramsfile import ParamsFile
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.options import RetrievalOptions


def check_free(file: ParamsFile, section: str, name: str, replace: bool) -> None:
    if check_name(name) in file.values[section] and not replace:
        raise InputError(f"there is already a {NOUNS[section]} '{name}'", "Choose another name, or pass --replace.")


def with_location(workspace: Workspace, file: ParamsFile, name: str, source: str) -> tuple[ParamsFile, str, str | None]:
    """A source's path as params.yaml holds it, and its member. A URL is fetched, and becomes a download."""
    refuse_database(source)
    path, member = split_member(source)
    if not is_url(path):
        return file, workspace.stored_path(path), member
    downloads = file.values["downloads"]
    name = next((known for known, entry in downloads.items() if entry["url"] == path), free_name(name, downloads))
    if name not in downloads:
        file = file.with_entry("downloads", name, {"url": path})
    fetch(path, file.params.downloads[name].sha256, workspace.root, name)
    return file, f"downloads/{name}", member


def with_source(file: ParamsFile, section: str, name: str, entry: Mapping[str, Any], retrievals: bool) -> ParamsFile:
    """Adds a KG or a data set and, if it is new and `retrievals` is set, a retrieval with each of the other kind."""
    is_new = name not in file.values[section]
    file = file.with_entry(section, name, entry)
    if not (is_new and retrievals):
        return file
    for dataset in [name] if section == "datasets" else list(file.values["datasets"]):
        for kg in [name] if section == "kgs" else list(file.values["kgs"]):
            retrieval = retrieval_entry(dataset, [kg], {})
            file = file.with_entry("retrievals", free_name(f"{dataset}_{kg}", file.values["retrievals"]), retrieval)
    return file


def retrieval_entry(dataset: str, kgs: list[str], params: Mapping[str, Any]) -> dict[str, Any]:
    """The method and k are written out, since `dvc exp run -S` sets only a param that the file has.

    The results also stay as they are when a default moves on.
    """
    defaults = {name: RetrievalOptions.model_fields[name].default for name in ("method", "k")}
    return {"dataset": dataset, "kgs": kgs} | defaults | dict(params)


def without(file: ParamsFile, section: str, name: str, force: bool) -> ParamsFile:
    """Removes an entry and, with `force`, every entry that needs it."""
    file.params.entry(section, name)
    users = dict.fromkeys(
        (str(at[0]), str(at[1])) for at, *target in file.params.references() if target == [section, name]
    )
    if users and not force:
        listed = ", ".join(f"{NOUNS[kind]} '{user}'" for kind, user in users)
        raise InputError(f"'{name}' is used by {listed}", "Remove those first, or pass --force to remove them too.")
    for kind, user in users:
        file = without(file, kind, user, force)
    return file.with_entry(section, name, None)
