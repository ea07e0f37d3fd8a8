"""One file to look at, with no workspace around it: augmented examples, or a trial."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from kgnli.inspection.pages import Examples
from kgnli.io.errors import InputError
from kgnli.service.files import OpenFiles
from kgnli.service.refusals import Refusal
from kgnli.service.served import Retrieval, Served

if TYPE_CHECKING:
    from kgnli.trials.result import Trial


class LoneFile(Served):
    can_retrieve = False

    def __init__(self, path: Path) -> None:
        self._path = path
        self._files = OpenFiles()
        _read(path)

    def retrievals(self) -> dict[str, Retrieval]:
        held = self._files.current(self._path, _read)
        name = self._path.stem
        return {name: Retrieval.of_files(name, name, {"all": held})} if isinstance(held, Examples) else {}

    def trials(self) -> dict[str, "Trial"]:
        held = self._files.current(self._path, _read)
        return {} if held is None or isinstance(held, Examples) else {self._path.stem: held}

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        cause = "this service shows a lone file, and has no KG or model"
        raise Refusal(409, InputError(cause, "Run `kgnli serve` in a workspace, or with --kg."))

    kg = run = vectors = recipe = recipe_as_built = _refuse


def _read(path: Path) -> "Examples | Trial":
    try:
        return Examples(path)
    except InputError:
        from kgnli.trials.result import Trial

        with suppress(InputError):
            return Trial.load(path)
        raise
