"""Finding a KG's concepts in a text: the longest name on word boundaries, from left to right."""

from typing import NamedTuple

from kg.network import Network
from kg.text import WORD, concept_name
from retrieval.analysis import Analyser


class Mention(NamedTuple):
    concept: int
    start: int
    end: int


def mentions(text: str, network: Network, analyser: Analyser) -> list[Mention]:
    """A lone stop word is no concept. With lemmas, a word that is none itself may link through its lemma."""
    places = [match.span() for match in WORD.finditer(text)]
    found: list[Mention] = []
    for at, (start, end) in enumerate(places):
        if found and start < found[-1].end:
            continue
        alone = (network.find(form)[0] for form in analyser.forms(text[start:end]))
        best = next((Mention(concept, start, end) for concept in alone if concept is not None), None)
        for later in range(at + 1, len(places)):
            written = concept_name(text[start : places[later][1]])
            # ConceptNet spells `t-shirt` with a space, and WordNet with its hyphen.
            looked_up = [network.find(name) for name in {written: 0, written.replace("-", " "): 0}]
            if concepts := [concept for concept, _ in looked_up if concept is not None]:
                best = Mention(concepts[0], start, places[later][1])
            elif not any(goes_on for _, goes_on in looked_up):
                break
        if best:
            found.append(best)
    return found
