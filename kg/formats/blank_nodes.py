"""What stands behind a blank node with no label: a quantity, a fact with its qualifiers, or an address's parts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kgnli.kg.qualifiers import UNIT, is_time
from kgnli.kg.text import relation_key

_VALUES = ("value", "numericvalue", "numericalvalue", "hasvalue", "hasnumericalvalue", "amount", "price")
_UNITS = ("unittext", "unit", "units", "hasunit", "unitcode", "currency", "pricecurrency")


class Detail(NamedTuple):
    """A property, with a literal, an entity, or the parts of a blank node."""

    relation: str
    text: str | None = None
    id: str | None = None
    parts: Sequence["Detail"] = ()
    is_list: bool = False


def unfolded(detail: Detail) -> Iterator[tuple[str, str, str | None, dict[str, str]]]:
    """The relation, tail, tail's id and qualifiers of each fact."""
    if detail.text is not None:
        yield detail.relation, detail.text, detail.id, {}
        return
    main = None if detail.is_list else _main_part(detail.parts)
    if main and main.text:
        qualifiers: dict[str, list[str]] = {}
        for part in detail.parts:
            for name, text, *_ in () if part is main else unfolded(part):
                qualifiers.setdefault(name, []).append(text)
        unit = min((name for name in qualifiers if relation_key(name) in _UNITS), key=_rank_of_unit, default=None)
        joined = {UNIT if name == unit else name: "; ".join(sorted(texts)) for name, texts in qualifiers.items()}
        yield detail.relation, main.text, main.id, joined
        return
    for part in detail.parts:
        yield from unfolded(part if detail.is_list else part._replace(relation=f"{detail.relation}.{part.relation}"))


def _main_part(parts: Sequence[Detail]) -> Detail | None:
    """The value of a quantity, or the entity of a dated role."""
    values = [part for part in parts if relation_key(part.relation) in _VALUES]
    if len(values) == 1:
        return values[0]
    entities = [part for part in parts if part.id]
    is_dated = any(is_time(part.relation) for part in parts)
    return entities[0] if len(entities) == 1 and is_dated else None


def _rank_of_unit(name: str) -> int:
    return _UNITS.index(relation_key(name))
