"""An XML file as text that is known to be whole and of a sane size."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from xml.parsers import expat

from kgnli.io import limits
from kgnli.io.errors import InputError
from kgnli.io.sources import Source

_PROLOG = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^[>]*(?:\[.*?\]\s*)?>)*+<([\w.:-]+)[\s/>]", re.DOTALL)


def root_element(source: Source) -> str | None:
    """Its name without a prefix, if the file is XML."""
    if not source.head(256).startswith("<"):
        return None
    found = _PROLOG.match(source.head(1 << 16))
    return found[1].rpartition(":")[2] if found else None


def xml_chunks(source: Source, kind: str) -> Iterator[str]:
    """Without the declaration, as it is decoded already. Expat sees each piece first: it bounds what entities expand
    to and notices a file that is cut short, and the RDF parser does neither."""
    checker = expat.ParserCreate()
    sizes = dict[str, int]()

    def measure(name: str, _is_parameter: bool, text: str | None, *_: object) -> None:
        sizes[name] = len(text or "") + sum(sizes.get(inner, 0) for inner in re.findall(r"&([^;&]+);", text or ""))
        if sum(sizes.values()) > limits.LINE.value:
            raise limits.LINE.exceeded(source, checker.CurrentLineNumber)

    checker.EntityDeclHandler = measure
    chunks = _as_declared(source).chunks()
    start = re.sub(r"^(\s*)<\?xml\s.*?\?>", r"\1", next(chunks, ""), count=1)
    # The RDF parser takes an entity's text in double quotes only.
    start = re.sub(r"""(<!ENTITY\s+\S+\s+)'([^'"]*)'""", r'\1"\2"', start)
    try:
        for chunk in chain([start], chunks):
            checker.Parse(chunk)
            yield chunk
        checker.Parse("", True)
    except expat.ExpatError as error:
        cause = f"not valid {kind} ({expat.ErrorString(error.code)})"
        remedy = "Correct it there, or export it again."
        raise InputError(cause, remedy, file=source, line=error.lineno) from None


def _as_declared(source: Source) -> Source:
    declared = re.match(rb"""<\?xml[^>]*encoding=["']([\w-]+)""", source.start(200))
    if declared and source.encoding == "utf-8":
        with suppress(LookupError):
            name = codecs.lookup(declared[1].decode()).name
            if b"<?xml".decode(name, "ignore") == "<?xml":
                return replace(source, encoding=name)
    return source
