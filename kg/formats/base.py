"""What a format provides."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

import pyarrow as pa

from kgnli.io.flags import flag
from kgnli.io.progress import log
from kgnli.io.sources import Source
from kgnli.kg.edges import Edge, Entity, entity_table
from kgnli.kg.options import GraphOptions
from kgnli.kg.text import spelled_name

T = TypeVar("T")

COLUMN = "--column"  # In a warning, which is stored, it stands for the flag of whichever command shows that.
_PREVIEW_LOOKS_AHEAD = 200_000


@dataclass
class Reading:
    """The options of one ingest, and what its readers report."""

    options: GraphOptions
    preview: bool = False
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    templates: dict[str, str] = field(default_factory=dict)  # By relation. The user's own come first.
    entities: dict[str, Entity] = field(default_factory=dict)  # By id. Whole once the edges have been read.
    entity_tables: list[pa.Table] = field(default_factory=list)  # More of them, from a reader of columns.
    name_columns: dict[str, str] = field(default_factory=dict)  # By type. Empty where its things have no name.
    key_columns: dict[str, str] = field(default_factory=dict)  # By type, where the ids come from one.
    found_keys: list[str] = field(default_factory=list)  # Foreign keys that were not declared.
    warnings: list[str] = field(default_factory=list)
    name_files: list[Source] = field(default_factory=list)  # Those that stand in the source, beside its edges.
    is_first_pass: bool = False  # What it meets will be met again, so it warns of nothing.
    unread: Counter[str] = field(default_factory=Counter)  # What is no fact, such as a file or a weight, by cause.
    first_unread: dict[str, str] = field(default_factory=dict)

    def warn(self, message: str) -> None:
        if message not in self.warnings and not self.is_first_pass:
            self.warnings.append(message)
            log.warning("%s", message.replace(COLUMN, flag("column")))

    def pass_over(self, cause: str, example: object, count: int = 1) -> None:
        self.unread[cause] += count
        self.first_unread.setdefault(cause, str(example))

    def add(self, entity: Entity) -> str:
        """The id that it is kept under: its own, unless a thing of another name has that, as `n0` in two files."""
        if self.entities.setdefault(entity.id, entity).name == entity.name:
            return entity.id
        return self.add(entity._replace(id=f"{entity.id} {entity.name}"))

    def entity_table(self) -> pa.Table:
        return pa.concat_tables([entity_table(map(_with_own_aliases, self.entities.values())), *self.entity_tables])

    def looking_ahead(self, rows: Iterable[T]) -> Iterator[T]:
        """For a first pass that collects labels, which a preview of a large dump cannot wait for."""
        return islice(rows, _PREVIEW_LOOKS_AHEAD if self.preview else None)


def _with_own_aliases(entity: Entity) -> Entity:
    if not entity.aliases:
        return entity
    return entity._replace(
        aliases=tuple(sorted(set(map(spelled_name, entity.aliases)) - {"", spelled_name(entity.name)}))
    )


@dataclass(frozen=True)
class Format:
    """`recognises` is asked of one file at a time; `read` gets all the files of a source that are in this format.

    A format that is a folder, with other files beside its data, is `exclusive`: where it recognises a file, the files
    that it does not recognise are left alone, except for those that it `needs`.
    """

    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Sequence[Source], Reading], Iterator[Edge]]
    licence: str | None = None
    exclusive: bool = False
    needs: Callable[[Source], bool] = lambda _: False  # Files that do not show the format by themselves.
