"""Among many titles, almost any common word is one. "When the moon is full" asks nothing about the film Moon."""

import numpy as np

from kgnli.kg.arrays import NO_ID
from kgnli.retrieval.answers import algebra as q
from kgnli.retrieval.answers.parser import Parsed
from kgnli.retrieval.answers.search import Candidate
from kgnli.retrieval.text.linker import Linker

_MANY_NAMES = 2000
_EXPLAINED = 0.3
_FAR_FROM_THE_SCHEMA = 0.25


def words_against(parsed: Parsed, candidate: Candidate, linker: Linker) -> list[str]:
    """The words that a query leaves out, if all that it starts from are common words which it takes for names."""
    question, features, chosen, moves = parsed.prepared
    mentions = [question.mentions[each.mention] for each in q.parts_of(candidate.query) if isinstance(each, q.Named)]
    if not mentions or not all(_is_common_word(question.text, each.start, each.end, linker) for each in mentions):
        return []
    is_proper = linker.index.is_proper
    concepts = linker.graphs.adjacency.concept
    nodes = np.concatenate([each.nodes for each in mentions])
    if (nodes >= len(concepts)).any() or not is_proper[concepts[nodes]].all() or is_proper.sum() < _MANY_NAMES:
        return []
    near = np.max([features.nearness(element) for element in range(chosen.first_mention)], axis=0)
    is_left_out = parsed.is_content & (candidate.explained < _EXPLAINED) & (near < _FAR_FROM_THE_SCHEMA)
    for anchor in set(moves.parts[list(candidate.moves), :, 2].ravel().tolist()) - {NO_ID}:
        is_left_out[question.anchors[anchor]] = False
    words = (question.tokens[at].text for at in np.flatnonzero(is_left_out))
    return [word for word in dict.fromkeys(words) if word not in linker.stop_words]


def _is_common_word(text: str, start: int, end: int, linker: Linker) -> bool:
    import simplemma

    words = [word for word in text[start:end].lower().split() if word not in linker.stop_words]
    return len(words) == 1 and not linker.is_used_as_name(text, start, end) and simplemma.is_known(words[0], "en")
