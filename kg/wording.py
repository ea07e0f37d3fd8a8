"""How one KG's triples read as sentences."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from kgnli.kg.english import agreeing, in_the_past, templates_for
from kgnli.kg.qualifiers import Qualifiers, in_english, listed
from kgnli.kg.text import filled, relation_key, relation_words

if TYPE_CHECKING:
    from kgnli.kg.options import GraphOptions


def wording_of(
    relations: Sequence[str], options: "GraphOptions", offered: Mapping[str, str], format_name: str
) -> dict[str, Any]:
    """The manifest's part. It holds each template, so that a later release words a stored graph as this one does.

    `templates` are used as they stand, and `english` ones are made to agree. The format has `offered` some.
    `past` has either kind in the past tense, and `thesis` the templates that `sentences: thesis` would give.
    """
    own = {relation_key(name): text for name, text in options.templates.items()}
    of_format = {relation_key(name): text for name, text in sorted(offered.items())}
    if options.sentences == "thesis":
        return {"templates": of_format | own}
    if not options.is_in_english:
        return {"templates": of_format | own, "english": {}}
    english = {relation_key(name): text for name, text in templates_for(relations, format_name == "aristo").items()}
    english |= of_format
    past = {key: past for key, text in (english | own).items() if (past := in_the_past(text))}
    return {"templates": own, "english": english, "past": past, "thesis": of_format | own}


class Wording:
    """Without `english`, as in format 1, a sentence is the thesis's: the relation's words between the concepts."""

    def __init__(self, manifest: Mapping[str, Any], tells_qualifiers: bool = True) -> None:
        self._templates = manifest["templates"]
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
