"""How one KG's triples read as sentences."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from kgnli.kg.english import agreeing, templates_for
from kgnli.kg.text import filled, relation_key, relation_words

if TYPE_CHECKING:
    from kgnli.kg.options import GraphOptions


def wording_of(
    relations: Sequence[str], options: "GraphOptions", offered: Mapping[str, str], format_name: str
) -> dict[str, Any]:
    """The manifest's part. It holds each template, so that a later release words a stored graph as this one does.

    `templates` are used as they stand, and `english` ones are made to agree. The format has `offered` some.
    `thesis` has the templates that `sentences: thesis` would give.
    """
    own = {relation_key(name): text for name, text in options.templates.items()}
    of_format = {relation_key(name): text for name, text in sorted(offered.items())}
    if options.sentences == "thesis":
        return {"templates": of_format | own}
    if not options.is_in_english:
        return {"templates": of_format | own, "english": {}}
    english = {relation_key(name): text for name, text in templates_for(relations, format_name == "aristo").items()}
    return {"templates": own, "english": english | of_format, "thesis": of_format | own}


class Wording:
    """Without `english`, as in format 1, a sentence is the thesis's: the relation's words between the concepts."""

    def __init__(self, manifest: Mapping[str, Any]) -> None:
        self._templates = manifest["templates"]
        self._english = manifest.get("english", {})
        self.uses_names = "english" in manifest
        self._known: dict[str, tuple[str, bool]] = {}

    @classmethod
    def of_thesis(cls, manifest: Mapping[str, Any]) -> "Wording":
        return cls({"templates": manifest.get("thesis", manifest["templates"])})

    def sentence(self, head: str, relation: str, tail: str) -> str:
        template, agrees = self._known.get(relation) or self._known.setdefault(relation, self._template(relation))
        return filled(agreeing(template, head, tail) if agrees else template, head, tail)

    def phrase(self, relation: str) -> str:
        """The words that the relation adds to a sentence."""
        return " ".join(filled(self._template(relation)[0], "", "").split())

    def _template(self, relation: str) -> tuple[str, bool]:
        key = relation_key(relation)
        if key not in self._templates and key in self._english:
            return self._english[key], True
        return self._templates.get(key) or f"{{head}} {relation_words(relation)} {{tail}}", False
