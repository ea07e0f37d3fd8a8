"""What a person would call a foreign key, or a table that joins two others."""

import re
from typing import NamedTuple

from kgnli.io.tables.layout import fold
from kgnli.kg.english import is_noun_phrase, is_verb_phrase, noun_template, singular, with_article
from kgnli.kg.formats.naming import is_same_type, stands_for
from kgnli.kg.formats.relational.keys import Tables, stem_of
from kgnli.kg.formats.relational.tables import DataTable, ForeignKey
from kgnli.kg.lexicon import look_up
from kgnli.kg.text import relation_words

_JOINING_WORDS = {"has", "to", "and", "in", "of", "by", "for", "link", "map", "mapping", "rel", "xref"}
_PERSON = re.compile(r".*(er|or|ist|ant|ent|ee|ian|staff|person|people|faculty|nurse|man|artist|chef|coach|pilot)")


class Named(NamedTuple):
    relation: str
    template: str | None = None  # In English.


class Join(NamedTuple):
    head: ForeignKey
    tail: ForeignKey
    named: Named


def name_of_key(key: ForeignKey, tables: Tables) -> Named:
    other = tables[key.table]
    stem = stem_of(key.columns[0])
    is_plain = len(key.columns) > 1 or not stem or (stands_for(stem, other.type) and len(stem) < 5)
    if is_plain or (fold(key.columns[0]) == fold(key.referred[0]) and not is_same_type(stem, other.type)):
        stem = relation_words(other.type)
    return Named(stem, None if is_verb_phrase(stem) else noun_template(stem))


def as_join(table: DataTable, tables: Tables) -> Join:
    """Of a table with two foreign keys."""
    first, second = table.foreign_keys
    words = relation_words(table.type)
    types = [relation_words(tables[key.table].type) for key in (first, second)]
    if is_verb_phrase(relation_words(table.name)) or look_up(words).is_only_verb:
        # It is the person who acts.
        acts = [bool(_PERSON.fullmatch(each)) for each in types]
        is_reversed = acts == ([True, False] if words.endswith(" by") else [False, True])
        relation = relation_words(table.name)
        return Join(second, first, Named(relation)) if is_reversed else Join(first, second, Named(relation))
    places = [_place_in(words, each) for each in types]
    if first.table != second.table and places[1] is not None and (places[0] is None or places[1] < places[0]):
        first, second = second, first
        types.reverse()
    own = [word for word in words.split() if not any(stands_for(word, each) for each in types)]
    role = name_of_key(second, tables)
    has_role = not is_same_type(role.relation, types[1]) and role.relation != name_of_key(first, tables).relation
    if has_role or not set(own) - _JOINING_WORDS:
        return Join(first, second, role)
    relation = " ".join(own)
    if first.table == second.table:
        return Join(first, second, Named(relation, noun_template(relation)))
    how = f"by {with_article(words)}" if is_noun_phrase(words.split()) else f"({words})"
    return Join(first, second, Named(words, f"{{head}} is linked to {{tail}} {how}"))


def _place_in(words: str, kind: str) -> int | None:
    return next((at for at, word in enumerate(words.split()) if stands_for(singular(word), kind)), None)
