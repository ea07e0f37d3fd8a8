"""How a KG's source is to be read."""

import os
import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator

from kgnli.io.errors import InputError
from kgnli.io.sources import Source, split_member
from kgnli.io.tables.layout import TableOptions


class GraphOptions(TableOptions):
    member: str | None = None
    format: str | None = None
    language: str = Field(default="en", pattern=r"^[a-z]{2,3}(-[a-z0-9-]+)?$")
    licence: str | None = None
    templates: dict[str, str] = Field(default_factory=dict)
    sentences: Literal["english", "thesis"] = "english"
    names: list[str] = Field(default_factory=list)  # Each a path, or ARCHIVE::MEMBER.
    name_columns: dict[str, str] = Field(default_factory=dict)  # By type.
    max_skipped: float = Field(default=0.01, ge=0, le=1)  # The share of an RDF dump's lines that may be invalid.

    @field_validator("names", mode="before")
    @classmethod
    def _one_or_several(cls, names: object) -> object:
        listed = names if isinstance(names, list | tuple) else [] if names is None else [names]
        return [os.fspath(name) if isinstance(name, os.PathLike) else name for name in listed]

    @field_validator("templates")
    @classmethod
    def _name_both_ends(cls, templates: dict[str, str]) -> dict[str, str]:
        for relation, template in templates.items():
            if set(re.findall(r"\{(.*?)\}", template)) != {"head", "tail"}:
                remedy = "Use {head} and {tail} and no other braces, as in '{head} is a kind of {tail}'."
                raise InputError(f"the template for {relation} is {template!r}", remedy)
        return templates

    @property
    def is_in_english(self) -> bool:
        return self.language.partition("-")[0] == "en"

    @property
    def is_english(self) -> bool:
        """Whether facts are worded by the rules of English."""
        return self.sentences == "english" and self.is_in_english

    def source_at(self, path: Path) -> Source:
        return Source(path, self.member, self.encoding)

    def name_sources(self) -> list[Source]:
        return [
            Source(Path(path).expanduser(), member, self.encoding) for path, member in map(split_member, self.names)
        ]

    def within(self, folder: Path) -> Self:
        """The same options, with relative paths taken from this folder."""
        return self.model_copy(update={"names": [str(folder / name) for name in self.names]})
