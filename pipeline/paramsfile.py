"""Reading params.yaml with line numbers for its errors, and editing it with its comments and layout kept."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from kgnli.io.atomic import atomic_file
from kgnli.io.errors import InputError
from kgnli.io.settings import Location
from kgnli.io.sources import Source
from kgnli.pipeline.grid import cells_of
from kgnli.pipeline.params import NOUNS, Params


class ParamsFile:
    """A version of the file's text. Edits give new versions, and only a valid one can be saved."""

    def __init__(self, path: Path, text: str | None = None) -> None:
        self.path = path
        self._edited = text is not None
        self.text = "".join(Source(path).lines()) if text is None else text
        try:
            self._tree = YAML().load(self.text)  # YAML 1.2, as DVC reads it: 1e-5 is a number.
            self.values: dict[str, Any] = YAML(typ="safe", pure=True).load(self.text)
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", error)
            remedy = "Check the indentation, brackets and quotes there."
            raise InputError(f"not valid YAML ({problem})", remedy, file=path, line=mark and mark.line + 1) from None
        for section in NOUNS:
            if not isinstance(self.values, dict) or self.values.get(section) is None:
                remedy = f"All five sections must be there; write `{section}: {{}}` for an empty one."
                raise InputError(f"the section `{section}` is missing or blank", remedy, file=path)

    @cached_property
    def params(self) -> Params:
        params = Params.parse(self.values, *(() if self._edited else (self.path, self.line_of)))
        for location, section, name in params.references():
            with self.blaming(location):
                params.entry(section, name)
        for name, run in params.runs.items():
            with self.blaming(("runs", name)):
                params.check_run(run)
        for name in params.studies:
            with self.blaming(("studies", name)):
                cells_of(params, name)
        return params

    def line_of(self, location: Location) -> int | None:
        node = self._tree
        line = None
        for part in location:
            if not isinstance(node, dict) or part not in (node.lc.data or {}):  # type: ignore[attr-defined]
                break
            line, node = node.lc.key(part)[0] + 1, node[part]  # type: ignore[attr-defined]
        return line

    @contextmanager
    def blaming(self, location: Location) -> Iterator[None]:
        """Gives an error that names no file the place of this param."""
        try:
            yield
        except InputError as error:
            if error.file is not None or self._edited:
                raise
            cause = f"{'.'.join(map(str, location))}: {error.cause}"
            raise InputError(cause, error.remedy, file=self.path, line=self.line_of(location)) from error

    def with_entry(self, section: str, name: str, entry: Mapping[str, Any] | None) -> "ParamsFile":
        """The file with this entry added, replaced or (for None) removed. Only that entry's lines change."""
        entries = {key: value for key, value in (self.values[section] | {name: entry}).items() if value is not None}
        lines = self.text.splitlines()
        known = self._tree[section]
        if not known or known.fa.flow_style() or not entries:
            start, stop = extent(lines, self._tree.lc.key(section)[0])
            head = f"{section}:{'' if entries else ' {}'}"
            written = [head, *(f"  {_one_line(key, value)}" for key, value in entries.items())]
        else:
            line, indent = known.lc.key(name if name in known else list(known)[-1])
            start, stop = extent(lines, line)
            start = start if name in known else stop
            written = [] if entry is None else [" " * indent + _one_line(name, entry)]
        notes = [
            line.strip() if line.lstrip().startswith("#") else _trailing_comment(line) for line in lines[start:stop]
        ]
        if written and notes and notes[0]:
            written[0] += f"  {notes.pop(0)}"
        lines[start:stop] = [f"  {note}" for note in notes if note and entry is not None] + written
        edited = ParamsFile(self.path, ("\r\n" if "\r\n" in self.text else "\n").join([*lines, ""]))
        if edited.values != self.values | {section: entries}:
            raise InputError("this layout cannot be edited safely", "Make the change by hand.", file=self.path)
        return edited

    def save(self) -> None:
        _ = self.params
        with atomic_file(self.path) as scratch:
            scratch.write_bytes(self.text.encode())


def parse_value(text: str) -> Any:
    """A param's value as typed on the command line."""
    try:
        return YAML(typ="safe", pure=True).load(text)
    except YAMLError:
        raise InputError(f"{text!r} is not valid YAML", "Check its brackets and quotes.") from None


def extent(lines: list[str], start: int) -> tuple[int, int]:
    """The lines of the key on line `start`, up to the last one of content below it."""
    indent = len(lines[start]) - len(lines[start].lstrip())
    stop = start + 1
    for at, line in enumerate(lines[stop:], stop):
        if line.strip() and not line.lstrip().startswith("#"):
            if len(line) - len(line.lstrip()) <= indent and line.lstrip()[0] not in "]}":
                break
            stop = at + 1
    return start, stop


def _trailing_comment(line: str) -> str:
    _, mark, comment = line.rpartition(" #")
    return f"#{comment}" if mark and not comment.rstrip().endswith(("'", '"', "}", "]")) else ""


def _one_line(name: str, entry: Mapping[str, Any]) -> str:
    yaml = YAML()
    text = io.StringIO()
    yaml.default_flow_style = True
    yaml.width = 100_000
    yaml.dump({name: dict(entry)}, text)
    return text.getvalue().strip()[1:-1]
