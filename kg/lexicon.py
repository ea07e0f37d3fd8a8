"""The parts of speech that an English word can be, from LemmInflect's dictionary. It takes 0.2 s to load."""

from functools import lru_cache
from typing import NamedTuple

_MODAL_PASTS = {"can": "could", "cannot": "could not", "may": "might", "must": "had to", "will": "would"}


class Word(NamedTuple):
    verbs: tuple[str, ...]  # The verbs that it is a form of.
    is_noun: bool
    is_adjective: bool
    is_adverb: bool

    @property
    def is_known(self) -> bool:
        return any(self)

    @property
    def is_only_verb(self) -> bool:
        return bool(self.verbs) and not (self.is_noun or self.is_adjective or self.is_adverb)


@lru_cache(maxsize=4096)
def look_up(word: str) -> Word:
    """Of a word in lower case. Proper names are not known."""
    import lemminflect

    lemmas = lemminflect.getAllLemmas(word)
    return Word(lemmas.get("VERB", ()), "NOUN" in lemmas, "ADJ" in lemmas, "ADV" in lemmas)


@lru_cache(maxsize=4096)
def past_of(verb: str) -> str | None:
    """The simple past of a verb in any form, for a singular subject."""
    import lemminflect

    if verb in _MODAL_PASTS:
        return _MODAL_PASTS[verb]
    lemmas = look_up(verb).verbs
    if not lemmas:
        return None
    pasts: tuple[str, ...] = lemminflect.getInflection(lemmas[0], "VBD")
    return verb if verb in pasts or verb.endswith("ed") else pasts[0]


@lru_cache(maxsize=4096)
def singular_of(noun: str) -> str | None:
    """None if the dictionary knows no such noun, and no verb."""
    import lemminflect

    lemmas = lemminflect.getAllLemmas(noun)
    return min(lemmas["NOUN"], key=len) if "NOUN" in lemmas else noun if lemmas else None
