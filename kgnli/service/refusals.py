"""An error as a client sees it: with a status, and with no more of the server's paths than names the file."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from kgnli.io.errors import InputError, excerpt, suggest


class Refusal(InputError):
    def __init__(self, status: int, error: InputError, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(error.cause, error.remedy, file=error.file and _named(Path(str(error.file))), line=error.line)
        self.status = status
        self.headers = headers

    @classmethod
    def of(cls, error: InputError) -> "Refusal":
        """No request names a file, so a fault in one is not the request's."""
        return error if isinstance(error, Refusal) else cls(409 if error.file else 422, error)

    @property
    def text(self) -> str:
        return str(self).encode(errors="replace").decode()


def not_found(noun: str, name: str, known: Iterable[str]) -> Refusal:
    return Refusal(404, InputError(f"there is no {noun} {excerpt(name)}", suggest(name, known)))


def _named(path: Path) -> str:
    if path.is_absolute():
        here = Path.cwd()
        path = path.relative_to(here) if path.is_relative_to(here) else Path("…", *path.parts[1:][-3:])
    return path.as_posix()
