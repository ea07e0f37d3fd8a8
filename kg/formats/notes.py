"""A folder of Markdown notes with `[[links]]`, as Obsidian, Logseq and Foam keep them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from os.path import commonpath
from pathlib import PurePosixPath
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from kgnli.io import limits
from kgnli.io.errors import InputError
from kgnli.io.extras import needing_extra
from kgnli.io.sources import Source
from kgnli.kg.edges import Edge, Entity
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.cells import listed
from kgnli.kg.formats.properties import property_edges
from kgnli.kg.text import concept_name

_LINK = re.compile(r"!?\[\[([^\[\]|#^\\]*)[^\[\]|]*(?:\|([^\[\]]*))?\]\]")
_FRONT_MATTER = re.compile(r"(?s)---[ \t]*\n(.*?)(?<=\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_FIELD = re.compile(r"([\w -]{1,40}):: *(.+)")  # Dataview's and Logseq's.
_ATTACHMENT = re.compile(r"(?i).*\.(png|jpe?g|gif|svg|webp|pdf|mp[34]|wav|canvas|excalidraw)")
_MOST_ALIASES = 8
_CODE = "\ue000"  # Stands between the brackets of code, so that they make no link.


def _is_note(source: Source) -> bool:
    return source.name.suffix in (".md", ".markdown")


def _recognises(source: Source) -> bool:
    return _is_note(source) and bool(_LINK.search(source.head(1 << 16)))


class _Notes:
    def __init__(self, files: Sequence[Source], reading: Reading) -> None:
        self._reading = reading
        self.notes = []
        paths = [PurePosixPath(source.member or source.path).with_suffix("") for source in files]
        shared = len(PurePosixPath(commonpath([path.parent for path in paths])).parts)
        for source, path in zip(files, paths, strict=True):
            properties, body = _split(source)
            aliases = [alias for key in ("aliases", "alias", "title") for alias in listed(properties.pop(key, None))]
            types = tuple(_unlinked(each) for each in listed(properties.pop("type", None)))
            entity = Entity("/".join(path.parts[shared:]), path.name, tuple(aliases), types)
            reading.add(entity)
            self.notes.append((entity, properties, body))
        # A name comes before another note's alias, and a note nearer the top before its namesakes.
        entities = sorted((entity for entity, *_ in self.notes), key=lambda each: -each.id.count("/"))
        self._by_name = {concept_name(alias): each for each in entities for alias in each.aliases}
        for each in entities:
            parts = each.id.split("/")
            self._by_name |= {concept_name("/".join(parts[at:])): each for at in range(len(parts))}

    def edges(self, note: Entity, properties: dict[str, Any], body: str) -> Iterator[Edge]:
        for key, value in properties.items():
            yield from self._property(note, str(key), value)
        for paragraph in _paragraphs(body):
            fields = [_FIELD.fullmatch(line) for line in paragraph.splitlines()]
            for field in filter(None, fields):
                yield from self._property(note, field[1], field[2].replace(_CODE, ""))
            prose = " ".join(line for line, field in zip(paragraph.splitlines(), fields, strict=True) if not field)
            yield from self._links(note, "links_to", prose)
            text = _unlinked(prose).replace(_CODE, "")
            if re.search(r"\w", _LINK.sub("", prose)):
                yield Edge(note.name, "note", text, 1, note.id, sentence=f"{note.name}: {text}", is_literal=True)

    def _property(self, note: Entity, key: str, value: Any) -> Iterator[Edge]:
        for item in value if isinstance(value, list) else [value]:
            # YAML reads an unquoted [[link]] as a list in a list.
            is_unquoted = isinstance(item, list) and len(item) == 1
            text = f"[[{''.join(listed(item[0]))}]]" if is_unquoted else item
            if isinstance(text, str) and _LINK.search(text):
                yield from self._links(note, key, text)
            else:
                yield from property_edges(note.name, note.id, {key: item}, self._reading)

    def _links(self, note: Entity, relation: str, text: str) -> Iterator[Edge]:
        for link in _LINK.finditer(text):
            name = link[1].strip().removesuffix(".md")
            known = self._by_name.get(concept_name(name))
            if known:
                yield Edge(note.name, relation, known.name, 1, note.id, known.id)
            elif _ATTACHMENT.fullmatch(name):
                self._reading.dropped["link to an attachment"] += 1
            elif name:
                yield Edge(note.name, relation, name.rpartition("/")[2], 1, note.id)


def _split(source: Source) -> tuple[dict[str, Any], str]:
    text = re.sub(r"\r\n?", "\n", "".join(source.lines()))
    front = _FRONT_MATTER.match(text)
    if not front:
        return {}, text
    yaml = YAML(typ="base", pure=True)
    try:
        # An alias can make a few lines stand for any amount of text.
        if sum(type(token).__name__ == "AliasToken" for token in yaml.scan(front[1])) > _MOST_ALIASES:
            raise InputError(
                f"the front matter has more than {_MOST_ALIASES} YAML aliases", "Write them out.", file=source
            )
        properties = YAML(typ="base", pure=True).load(front[1])
    except RecursionError:
        raise limits.NESTING.exceeded(source) from None
    except YAMLError as error:
        cause = f"the front matter is not valid YAML ({getattr(error, 'problem', error)})"
        raise InputError(cause, "Correct it, or quote the value.", file=source) from None
    return properties if isinstance(properties, dict) else {}, text[front.end() :]


def _paragraphs(body: str) -> Iterator[str]:
    """The text of each paragraph and item. Of a heading, only the links."""
    with needing_extra("formats"):
        from markdown_it import MarkdownIt

    tokens = MarkdownIt().parse(body)
    for before, token in pairwise(tokens):
        if token.type != "inline":
            continue
        parts = []
        for child in token.children or ():
            if child.type == "code_inline":
                parts.append(child.content.replace("[[", f"[{_CODE}["))
            elif child.type in ("text", "softbreak", "hardbreak"):
                parts.append(child.content or "\n" * (child.type != "text"))
        text = "".join(parts)
        yield " ".join(link[0] for link in _LINK.finditer(text)) if before.type == "heading_open" else text


def _unlinked(text: str) -> str:
    return _LINK.sub(lambda link: link[2] or link[1].rpartition("/")[2], text)


def _read(files: Sequence[Source], reading: Reading) -> Iterator[Edge]:
    notes = _Notes(files, reading)
    reading.notes.append(f"{len(files):,} notes")
    for note in notes.notes:
        yield from notes.edges(*note)


FORMAT = Format("notes", _recognises, _read, exclusive=True, needs=_is_note)
