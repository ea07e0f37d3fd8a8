"""Among many titles, almost any common word is one. "When the moon is full" asks nothing about the film Moon."""

import numpy as np

from kgnli.retrieval.answers import algebra as q
from kgnli.retrieval.answers.parser import EXPLAINED, Parsed
from kgnli.retrieval.answers.search import Candidate
from kgnli.retrieval.text.linker import Linker

_MANY_NAMES = 2000
_FAR_FROM_THE_SCHEMA = 0.25


def words_against(parsed: Parsed, candidate: Candidate, linker: Linker) -> list[str]:
    """The words that a query leaves out, if all that it starts from are common words which it takes for names."""
    question = parsed.prepared.question
    mentions = [question.mentions[each.mention] for each in q.parts_of(candidate.query) if isinstance(each, q.Named)]
    is_proper = linker.index.is_proper
    if not mentions or np.count_nonzero(is_proper) < _MANY_NAMES:
        return []
    concepts = linker.graphs.adjacency.concept
    nodes = np.concatenate([each.nodes for each in mentions])
    if (nodes >= len(concepts)).any() or not is_proper[concepts[nodes]].all():
        return []
    # Last, since it loads a dictionary.
    if not all(_is_common_word(question.text, each.start, each.end, linker) for each in mentions):
        return []
    is_unexplained = parsed.is_content & (candidate.explained < EXPLAINED) & ~parsed.is_anchor(candidate)
    is_left_out = is_unexplained & (parsed.nearness_to_schema() < _FAR_FROM_THE_SCHEMA)
    words = (question.tokens[at].text for at in np.flatnonzero(is_left_out))
    return [word for word in dict.fromkeys(words) if word not in linker.stop_words]


def _is_common_word(text: str, start: int, end: int, linker: Linker) -> bool:
    import simplemma

    words = [word for word in text[start:end].lower().split() if word not in linker.stop_words]
    return len(words) == 1 and not linker.is_used_as_name(text, start, end) and simplemma.is_known(words[0], "en")
