"""From a question to its candidate queries, for one graph."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch

from kgnli.kg.arrays import NO_ID, Ids
from kgnli.retrieval.answers import english
from kgnli.retrieval.answers.cues import cues_in, misread_names
from kgnli.retrieval.answers.features import Elements, Features, Featuriser
from kgnli.retrieval.answers.grammar import Grammar
from kgnli.retrieval.answers.graph import QueryGraph
from kgnli.retrieval.answers.model import Model
from kgnli.retrieval.answers.moves import Moves, moves_for
from kgnli.retrieval.answers.question import Question, tokens_of
from kgnli.retrieval.answers.roles import Role
from kgnli.retrieval.answers.search import Beam, Candidate, Scores, Search
from kgnli.retrieval.answers.verbs import VerbRule
from kgnli.retrieval.answers.vocabulary import Vocabulary
from kgnli.retrieval.text.analyser import Analyser

if TYPE_CHECKING:
    from kgnli.embeddings.text.encoder import Encoder

EXPLAINED = 0.3  # Below this, nothing accounts for a word.
_FORBIDDEN = -100
_NEED_OF_A_CUE = 8
_ABOUT = 0.4
_OF_THE_UNLIKE = 0.3


class Prepared(NamedTuple):
    question: Question
    features: Features
    chosen: Elements
    moves: Moves


class Parsed(NamedTuple):
    prepared: Prepared
    scores: Scores
    none: float  # The score of giving no answer.
    candidates: list[Candidate]
    is_content: np.ndarray  # Of each token: whether only the graph can give it a meaning.

    def nearness_to_schema(self) -> np.ndarray:
        """Of each token, to the nearest type or relation."""
        _, features, chosen, _ = self.prepared
        return np.asarray(np.max([features.nearness(element) for element in range(chosen.first_mention)], axis=0))

    def is_anchor(self, candidate: Candidate) -> np.ndarray:
        """Of each token: whether it is part of a name or a value that the query uses."""
        question, _, _, moves = self.prepared
        found = np.zeros(len(question.tokens), bool)
        for anchor in set(moves.parts[list(candidate.moves), :, 2].ravel().tolist()) - {NO_ID}:
            found[question.anchors[anchor]] = True
        return found


class Parser:
    def __init__(self, analyser: Analyser, encoder: "Encoder") -> None:
        self.analyser = analyser
        self.graph = QueryGraph(analyser.linker.graphs)
        self.vocabulary = Vocabulary(self.graph, analyser, encoder)
        self._featuriser = Featuriser(self.graph, self.vocabulary, analyser.stop_words)
        self._verbs = VerbRule(self.graph, self.vocabulary.templates, analyser)

    def learn_words(self, texts: Sequence[str]) -> None:
        """It is quicker to encode many texts' words at once."""
        self.vocabulary.likeness([token.text for text in texts for token in tokens_of(text)])

    def prepare(self, text: str) -> Prepared:
        question = Question(text, self.analyser.linker, self.graph)
        features, chosen = self._featuriser.of(question)
        return Prepared(question, features, chosen, moves_for(question, self.graph, chosen))

    def scores(self, prepared: Prepared, model: Model) -> tuple[Scores, float]:
        """Of each move, and of giving no answer."""
        moves = prepared.moves
        parts, places = distinct_parts(moves.parts.reshape(-1, 3))
        anchors = np.vstack((prepared.features.anchors, [(0, 0)]))[parts[:, 2]]
        role, element, anchor = (
            torch.from_numpy(each.astype(np.int64)) for each in (parts[:, 0], parts[:, 1], anchors)
        )
        with torch.inference_mode():
            encoded = model.encode([prepared.features])
            own, explained = (
                each.numpy() for each in model.score(encoded, torch.zeros_like(role), role, element, anchor)
            )
        first, second = places.reshape(-1, 2).T
        total = own[first] + own[second]
        if not any(token.text in ("average", "mean", "avg") for token in prepared.question.tokens):
            total[np.isin(moves.role, (Role.ABOVE_AVERAGE, Role.BELOW_AVERAGE))] = _FORBIDDEN
        total[np.isin(moves.parts[:, 0, 2], misread_names(prepared.question))] = _FORBIDDEN
        if not english.may_be_yes_or_no(prepared.question.text) and english.is_question(prepared.question.text):
            total[moves.role == Role.WHETHER] = _FORBIDDEN
        explained = np.maximum(explained[first], explained[second])
        need = encoded.need[0].numpy().copy()
        is_content = self._is_content(prepared, model)
        for token in np.flatnonzero(is_content & prepared.features.is_in_schema).tolist():
            # A word that the schema has is about no relation that is unlike it.
            is_about = prepared.features.aboutness(slice(None))[:, token] > _ABOUT
            explained[~is_about[moves.parts[:, :, 1]].any(axis=1) & (explained[:, token] < 1), token] *= _OF_THE_UNLIKE
        for token, explains in cues_in(prepared.question, moves, prepared.features.is_in_schema):
            explained[:, token] = explains
            need[token] = max(need[token], _NEED_OF_A_CUE)
        return Scores(total, explained, need), float(encoded.none[0])

    def parsed(self, prepared: Prepared, model: Model, beam: Beam, adapted: Callable[[Scores], Scores]) -> Parsed:
        """`adapted` adds what a fit has learnt."""
        scores, none = self.scores(prepared, model)
        scores = adapted(scores)
        return Parsed(prepared, scores, none, self.search(prepared, scores, beam), self._is_content(prepared, model))

    def _is_content(self, prepared: Prepared, model: Model) -> np.ndarray:
        words = prepared.features.words
        return np.array(
            [each.isalpha() and not (each in model.words or each in self.analyser.stop_words) for each in words]
        )

    def search(self, prepared: Prepared, scores: Scores, beam: Beam) -> list[Candidate]:
        question, _, chosen, moves = prepared
        grammar = Grammar(question, self.graph, chosen, moves, dict(self._verbs.against(question)))
        found = Search(grammar, scores, beam).candidates()
        return [each for each in found if min(scores.own[list(each.moves)]) > _FORBIDDEN]


def distinct_parts(parts: Ids) -> tuple[Ids, Ids]:
    """Each once, and the places of these among them."""
    keys = parts[:, 0].astype(np.int64) << 40 | parts[:, 1].astype(np.int64) << 20 | parts[:, 2] - NO_ID
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return parts[first], places
