"""How one KG's triples read as sentences."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from kgnli.kg.english import agreeing, in_the_past, property_template, templates_for
from kgnli.kg.qualifiers import Qualifiers, in_english, listed
from kgnli.kg.schema import Relation, Schema
from kgnli.kg.text import filled, relation_key, relation_words, spelled_name
from kgnli.kg.values import Kind

if TYPE_CHECKING:
    from kgnli.kg.options import GraphOptions


def wording_of(schema: Schema, options: "GraphOptions", offered: Mapping[str, str], format_name: str) -> dict[str, Any]:
    """The manifest's part. It holds each template, so that a later release words a stored graph as this one does.

    `templates` are used as they stand, and `english` ones are made to agree. The format has `offered` some.
    `past` has either kind in the past tense, `plain` those of another language, and `thesis`
    the templates that `sentences: thesis` would give.
    """
    own = {relation_key(name): text for name, text in options.templates.items()}
    of_format = {relation_key(name): text for name, text in sorted(offered.items())}
    if options.sentences == "thesis":
        return {"templates": of_format | own}
    if not options.is_in_english:
        plain = {relation_key(name): _without_english(name, each) for name, each in schema.relations.items()}
        return {"templates": own, "english": {}, "plain": plain}
    literal = {name: each for name, each in schema.relations.items() if each.kind != Kind.ENTITY}
    templates = templates_for([name for name in schema.relations if name not in literal], format_name == "aristo")
    for name, each in literal.items():
        templates[name] = property_template(name, each.kind, each.is_of_years)
    english = {relation_key(name): text for name, text in sorted(templates.items())} | of_format
    past = {key: past for key, text in (english | own).items() if (past := in_the_past(text))}
    return {"templates": own, "english": english, "past": past, "thesis": of_format | own}


def _without_english(name: str, relation: Relation) -> str:
    """Some languages give their nouns a capital."""
    if relation_key(name) == "relatedto":
        return "{head} \N{EN DASH} {tail}"
    words = spelled_name(name) if name[1:].islower() or " " in name else relation_words(name)
    is_property = relation.kind != Kind.ENTITY or (name[0].isupper() and name[1:].islower() and " " not in words)
    return f"{{head}}, {words}: {{tail}}" if is_property else f"{{head}} {words} {{tail}}"


class Wording:
    """Without `english`, as in format 1, a sentence is the thesis's: the relation's words between the concepts."""

    def __init__(self, manifest: Mapping[str, Any], tells_qualifiers: bool = True) -> None:
        self._templates = manifest.get("plain", {}) | manifest["templates"]
        self._english = manifest.get("english", {})
        self._past = manifest.get("past")
        self._tells_qualifiers = tells_qualifiers
        self.uses_names = "english" in manifest
        self._template = cache(self._find_template)

    @classmethod
    def of_thesis(cls, manifest: Mapping[str, Any]) -> "Wording":
        """For matching, and not for showing."""
        return cls({"templates": manifest.get("thesis", manifest["templates"])}, tells_qualifiers=False)

    def sentence(self, head: str, relation: str, tail: str, qualifiers: Mapping[str, str], own: str | None) -> str:
        """`own` is the source's sentence, if it has one."""
        template, agrees = self._template(relation)
        if not (qualifiers and self._tells_qualifiers):
            return own or filled(agreeing(template, head, tail) if agrees else template, head, tail)
        told = Qualifiers(others=listed(qualifiers)) if self._past is None else in_english(qualifiers)
        past = None if own or told.tense == "present" else (self._past or {}).get(relation_key(relation))
        if own:
            text = own
        else:
            tail = f"{tail} {told.unit}".strip()
            template = past or template
            text = filled(agreeing(template, head, tail) if agrees else template, head, tail)
        if past:
            text = f"{text} {told.period}".strip()
        elif told.tense == "ended":
            text = f"formerly: {text}"
        notes = ", ".join(filter(None, ("" if past else told.period, *told.others)))
        return f"{text} ({notes})" if notes else text

    def phrase(self, relation: str) -> str:
        """The words that the relation adds to a sentence."""
        return " ".join(filled(self._template(relation)[0], "", "").split())

    def _find_template(self, relation: str) -> tuple[str, bool]:
        key = relation_key(relation)
        if key not in self._templates and key in self._english:
            return self._english[key], True
        return self._templates.get(key) or f"{{head}} {relation_words(relation)} {{tail}}", False
