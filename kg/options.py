"""How a KG's source is to be read."""

import re
from pathlib import Path

from pydantic import Field, field_validator

from kgnli.io.errors import InputError
from kgnli.io.sources import Source
from kgnli.io.tables.layout import TableOptions


class GraphOptions(TableOptions):
    member: str | None = None
    format: str | None = None
    language: str = Field(default="en", pattern=r"^[a-z]{2,3}(-[a-z0-9-]+)?$")
    licence: str | None = None
    templates: dict[str, str] = Field(default_factory=dict)

    @field_validator("templates")
    @classmethod
    def _name_both_ends(cls, templates: dict[str, str]) -> dict[str, str]:
        for relation, template in templates.items():
            if set(re.findall(r"\{(.*?)\}", template)) != {"head", "tail"}:
                remedy = "Use {head} and {tail} and no other braces, as in '{head} is a kind of {tail}'."
                raise InputError(f"the template for {relation} is {template!r}", remedy)
        return templates

    def source_at(self, path: Path) -> Source:
        return Source(path, self.member, self.encoding)
