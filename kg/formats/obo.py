"""An OBO ontology, as the statements that its OWL form would make."""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from kgnli.io.errors import InputError, excerpt
from kgnli.io.sources import Source
from kgnli.kg.formats import vocabulary as words
from kgnli.kg.formats.base import Format, Reading
from kgnli.kg.formats.denials import is_denied
from kgnli.kg.formats.ontology import Statement, read_ontology
from kgnli.kg.identifiers import OBO

_QUOTED = re.compile(r'(def|(?:\w+_)?synonym):\s*("(?:[^"\\]|\\.)*+")')
_REMARK = re.compile(r"(?:is_a:|relationship:\s*\w+\s)\s*([\w-]+:[\w.-]+)\s+(?:\{.*\}\s*)?!\s*(\S.*)")
_USED = {"id", "name", "is_a", "is_obsolete", "relationship", "intersection_of", "disjoint_from", "equivalent_to"}
_USED |= {"is_metadata_tag", "instance_of", "def", "synonym"}
_LINKS = {"is_a": words.SUBCLASS, "disjoint_from": f"{words.OWL}disjointWith", "equivalent_to": words.EQUIVALENT}
_QUALIFIED = ("relationship", "intersection_of", "is_a")
_QUALIFIER = re.compile(r'([\w:]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,}]+))')
_FRAMES_AT_ONCE = 500


def _recognises(source: Source) -> bool:
    return source.name.suffix == ".obo" or source.head().startswith(("format-version:", "[Term]"))


def _stanzas(
    source: Source, reading: Reading, spaces: dict[str, str], remarks: dict[str, str]
) -> Iterator[list[tuple[int, str]]]:
    """The lines that are used, a few hundred stanzas at a time.

    fastobo holds to OBO 1.4, which many published files break in their dates and cross-references. It never sees those.
    """
    kept: list[tuple[int, str]] = []
    kind = ""
    count = 0
    for number, line in enumerate(map(str.strip, source.lines()), 1):
        tag = line.partition(":")[0]
        if line.startswith("["):
            kind = line.partition("]")[0][1:]
            count = count + 1
            if count % _FRAMES_AT_ONCE == 0:
                yield kept
                kept = []
            if kind in ("Term", "Typedef", "Instance"):
                # fastobo gives no instance's clauses, so it is shown a term.
                kept.append((number, "[Typedef]" if kind == "Typedef" else "[Term]"))
        elif not line or line.startswith("!"):
            continue
        elif kind not in ("Term", "Typedef", "Instance"):
            if tag == "idspace" and len(cells := line.split()) > 2:
                spaces[cells[1]] = cells[2]
        elif quoted := _QUOTED.match(line):
            kept.append((number, f"def: {quoted[2]} []" if tag == "def" else f"synonym: {quoted[2]} RELATED []"))
        elif tag == "instance_of":
            kept.append((number, line.replace("instance_of:", f"relationship: {words.TYPE} ", 1)))
        elif tag == "name":  # Chemical names hold braces, which would start a qualifier.
            kept.append((number, re.sub(r'(?<!\\)[{}](?![^{}]*=\s*")(?<!"})', r"\\\g<0>", line)))
        elif tag in _QUALIFIED and not _holds(line, source, number, reading):
            continue
        elif (tag in _USED and (kind != "Typedef" or tag in ("id", "is_metadata_tag"))) or tag == line:
            kept.append((number, re.sub(r"\s+[{!].*", "", line)))
            remark = _REMARK.fullmatch(line)
            if remark:
                remarks[remark[1]] = remark[2]
        else:
            reading.dropped["bookkeeping"] += 1
    yield kept


def _holds(line: str, source: Source, number: int, reading: Reading) -> bool:
    """Whether a link is asserted, given the qualifiers that follow it in braces."""
    braced = re.match(r"[^{!]*\{(.*)\}", line)
    if not braced:
        return True
    qualifiers = {key: in_quotes or bare for key, in_quotes, bare in _QUALIFIER.findall(braced[1])}
    if is_denied("", qualifiers, reading, source, number):
        return False
    # In OWL, these become restrictions that do not say that the link exists.
    if qualifiers.get("minCardinality") == "0" or qualifiers.get("all_only") == "true" or "gci_relation" in qualifiers:
        reading.dropped["optional or conditional"] += 1
        return False
    return True


def statements(source: Source, reading: Reading) -> Iterator[Statement]:
    import fastobo

    spaces = dict[str, str]()
    remarks = dict[str, str]()
    defined = set[str]()

    def iri(identifier: Any) -> str:
        if isinstance(identifier, fastobo.id.PrefixedIdent):
            return spaces.get(identifier.prefix, f"{OBO}{identifier.prefix}_") + str(identifier.local)
        return str(identifier) if isinstance(identifier, fastobo.id.Url) else f"{OBO}#{identifier.unescaped}"

    for lines in filter(None, _stanzas(source, reading, spaces, remarks)):
        try:
            frames = fastobo.load(io.BytesIO("".join(f"{line}\n" for _, line in lines).encode()), threads=1)
        except SyntaxError as error:
            number, line = lines[min(error.lineno or 1, len(lines)) - 1]
            cause = f"not valid OBO ({error.msg} in {excerpt(line)})"
            raise InputError(cause, "Correct the line.", file=source, line=number) from None
        for frame in frames:
            subject = iri(frame.id)
            defined.add(subject)
            if isinstance(frame, fastobo.term.TermFrame):
                yield Statement(subject, words.TYPE, f"{words.OWL}Class")
            for clause in frame:
                match tag := clause.raw_tag():
                    case "name":
                        yield Statement(subject, words.LABEL, clause.name.strip(), True)
                    case "def":
                        yield Statement(subject, words.DEFINITION, clause.definition, True)
                    case "synonym":
                        yield Statement(subject, words.SYNONYM, clause.synonym.desc, True)
                    case "is_obsolete":
                        yield Statement(subject, words.DEPRECATED, clause.raw_value(), True)
                    case "is_metadata_tag" if clause.raw_value() == "true":
                        yield Statement(subject, words.TYPE, f"{words.OWL}AnnotationProperty")
                    case "relationship" | "intersection_of":
                        relation = words.SUBCLASS if clause.typedef is None else iri(clause.typedef)
                        yield Statement(subject, relation, iri(clause.term))
                    case _ if tag in _LINKS:
                        yield Statement(subject, _LINKS[tag], iri(clause.term))
    for identifier, name in remarks.items():  # Another ontology's term is named only in the comment after a link to it.
        subject = iri(fastobo.id.PrefixedIdent(*identifier.split(":")))
        if subject not in defined:
            yield Statement(subject, words.LABEL, name, True)


FORMAT = Format("obo", _recognises, partial(read_ontology, statements))
