"""Which end of a fact each of the words that it shares with a text answers to."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from kgnli.kg.network import Network
from kgnli.kg.union import GraphUnion
from kgnli.retrieval.facts import ENDS, SIDES, Pair, Span
from kgnli.retrieval.ranking import Hit
from kgnli.retrieval.text.analyser import Analyser
from kgnli.retrieval.text.reasons import side_of

Place = tuple[int, int]
_LONGEST_GAP = 20  # Characters of stop words and punctuation within a name.


def with_roles(analyser: Analyser, pair: Pair, spans: Iterable[Span], ends: Sequence[str | None]) -> list[Span]:
    """`ends` are the fact's head and tail. An end that the text names whole comes before one that shares the word."""
    if None in ends:
        return list(spans)
    stems = [analyser.terms_of_name(end or "") for end in ends]
    shared: dict[str, list[set[Place]]] = {}
    named: dict[str, list[set[Place]]] = {}
    found = []
    for side, start, stop in spans:
        if side not in shared:
            text = pair[SIDES.index(side)]
            shared[side] = [{place for stem in own for place in analyser.terms(text).get(stem, ())} for own in stems]
            named[side] = [_naming(analyser, text, own) for own in stems]
        whole = [role for role, places in zip(ENDS, named[side], strict=True) if (start, stop) in places]
        roles = whole or [role for role, places in zip(ENDS, shared[side], strict=True) if (start, stop) in places]
        found.append(Span(side, start, stop, "both" if len(roles) == 2 else next(iter(roles), None), bool(whole)))
    return found


def naming_end(network: Network, fact: int, concept: int, spans: Iterable[Span]) -> list[Span]:
    """For spans that name this concept, which is an end of the fact."""
    return [span.naming("head" if network.head[fact] == concept else "tail") for span in spans]


def hits_on_shared_words(
    graphs: GraphUnion, analyser: Analyser, pairs: Sequence[Pair], ranked: Sequence[Sequence[tuple[int, float]]]
) -> Iterator[list[Hit]]:
    """From each pair's facts and scores, hits with spans on the stems that they share, and no reasons yet."""
    ids = sorted({fact for facts in ranked for fact, _ in facts})
    columns = graphs.facts(np.array(ids, np.int64)).select(["sentence", *ENDS]).to_pydict().values()
    known = {fact: (_terms(analyser, text, ends), ends) for fact, text, *ends in zip(ids, *columns, strict=True)}

    def hit(pair: Pair, fact: int, score: float) -> Hit:
        terms, ends = known[fact]
        spans = with_roles(analyser, pair, analyser.term_spans(pair, terms), ends)
        return Hit(fact, side_of(spans), score, "", spans)

    return ([hit(pair, *each) for each in facts] for pair, facts in zip(pairs, ranked, strict=True))


def _terms(analyser: Analyser, sentence: str, ends: Sequence[str | None]) -> list[str]:
    return analyser.terms_of_fact(sentence) + [analyser.terms_of_name(end)[-1] for end in ends if end]


def _naming(analyser: Analyser, text: str, stems: Sequence[str]) -> set[Place]:
    """The places of the runs of words that have these stems in order. An alias has them all at one place."""
    terms, (*stems, whole) = analyser.terms(text), stems
    if whole in terms:
        return {place for stem in (*stems, whole) for place in terms.get(stem, ()) if _is_within(place, terms[whole])}
    if not stems or not all(stem in terms for stem in stems):
        return set()

    def follows(before: Place, after: Place) -> bool:
        gap = after[0] - before[1]
        return before == after or (0 <= gap <= _LONGEST_GAP and not analyser.words(text[before[1] : after[0]]))

    runs = [[place] for place in terms[stems[0]]]
    for stem in stems[1:]:
        runs = [[*run, place] for run in runs for place in terms[stem] if follows(run[-1], place)]
    return {place for run in runs for place in run}


def _is_within(place: Place, others: Iterable[Place]) -> bool:
    return any(start <= place[0] and place[1] <= end for start, end in others)
