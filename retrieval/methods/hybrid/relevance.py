"""How much each listed fact looks like one that its text needs. Unlike a score, it compares between texts and KGs."""

import numpy as np
import regex

from kgnli.kg.arrays import Ids
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.methods.hybrid.lexicon import Floats, Lexicon
from kgnli.retrieval.methods.hybrid.signals import SIGNALS
from kgnli.retrieval.methods.weights import default_weights
from kgnli.retrieval.text.analyser import Analyser

EVIDENCE = (
    "cosine", "cosine_of_best", "share_of_text", "lacks_name", "named", "neighbours", "behind_best", "unnamed_entity",
    "offset",
)  # fmt: skip
_LONGEST_TEXT = 12  # Stems. No one fact is expected to cover more of a text.
# Two or more capitalised words within a sentence, perhaps with short words between them.
_NAME = regex.compile(r"(?<=[\p{Ll}\p{N},] )\p{Lu}\w*(?:(?: \p{Ll}{1,3}){0,2} \p{Lu}\w*)+")


def evidence(lexicon: Lexicon, analyser: Analyser, pair: Pair, facts: Ids, signals: Floats, scores: Floats) -> Floats:
    """(facts, `EVIDENCE`), for facts in order of their scores."""
    stems = {stem for text in pair for stem in analyser.terms(text)}
    known = lexicon.known(stems)
    # A word that the KG lacks counts as its rarest would.
    mass = (lexicon.idf[known].sum() + (len(stems) - len(known)) * lexicon.rarest) * min(
        1, _LONGEST_TEXT / max(len(stems), 1)
    )
    weights = dict(zip(known.tolist(), lexicon.idf[known].tolist(), strict=True))
    ends = list(zip(lexicon.head[facts].tolist(), lexicon.tail[facts].tolist(), strict=True))
    held = [{*lexicon.terms_of(head), *lexicon.terms_of(tail)} for head, tail in ends]
    shared = [sum(weights.get(term, 0) for term in own) for own in held]
    # A fact about the moon has nothing to say of `Missile to the Moon`. No fact holds the term -1.
    written = (set(analyser.terms_of_fact(name)) for text in pair for name in _NAME.findall(text))
    names = [{*own.tolist()} if len(own := lexicon.known(name)) == len(name) else {-1} for name in written if name]
    # Nor has `The Sun Also Rises` of the sun.
    linker = analyser.linker
    proper = [{end for end in own if linker.index.is_proper[end]} for own in ends]
    named = {
        each.concept
        for text in (pair if any(proper) else ())
        for each in linker.mentions(text)
        if len(analyser.words(text[each.start : each.end])) > 1 or linker.is_used_as_name(text, each.start, each.end)
    }
    cosine = signals[:, SIGNALS.index("whole")]
    columns = {
        "cosine": cosine,
        "cosine_of_best": np.full(len(facts), cosine[0]),
        **{name: signals[:, SIGNALS.index(name)] for name in ("named", "neighbours")},
        "share_of_text": np.minimum(np.array(shared) / max(mass, 1e-6), 1),
        "lacks_name": [bool(names) and not any(map(own.issuperset, names)) for own in held],
        "behind_best": scores[0] - scores,
        "unnamed_entity": [bool(own) and named.isdisjoint(both) for own, both in zip(proper, ends, strict=True)],
        "offset": np.ones(len(facts)),
    }
    return np.array([columns[name] for name in EVIDENCE], np.float32).T


def relevance_of(found: Floats, is_sentence: np.ndarray) -> list[float]:
    """Each fact's chance of being a gold one, where gold facts and others weigh alike."""
    weights = default_weights("relevance")
    as_triple, as_sentence = (found @ np.array([weights[name] for name in EVIDENCE])).T
    shares: list[float] = np.exp(-np.logaddexp(-np.where(is_sentence, as_sentence, as_triple), 0)).tolist()
    return shares
