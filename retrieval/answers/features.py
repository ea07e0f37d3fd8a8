"""A question beside a graph's schema, as numbers. None of them tells one graph's relation or type from another's."""

import re
from typing import NamedTuple, get_args

import numpy as np

from kgnli.kg.arrays import NO_ID, Ids
from kgnli.kg.values import Kind
from kgnli.retrieval.answers import english
from kgnli.retrieval.answers.graph import QueryGraph
from kgnli.retrieval.answers.question import Question
from kgnli.retrieval.answers.vocabulary import Likeness, Vocabulary
from kgnli.retrieval.text.near_names import How

OF_TOKENS = 24
OF_PAIRS = 20
_OF_STEPS = 22
OF_ELEMENTS = _OF_STEPS + 3 + 9 + len(get_args(How))
_MOST_STEPS = 320
_MOST_TYPES = 48
_ENDINGS = [re.compile(rf"\w{{3,}}({each})") for each in ("est", "er|or|ers|ors", "s", "ed|en", "ing")]


class Features(NamedTuple):
    """An element is nothing, a step, a type or a mention, in that order."""

    words: list[str]
    tokens: np.ndarray  # (tokens, OF_TOKENS)
    pairs: np.ndarray  # (elements, tokens, OF_PAIRS)
    elements: np.ndarray  # (elements, OF_ELEMENTS)
    anchors: Ids  # The first token and the stop of each mention, and then of each quantity.

    @property
    def is_in_schema(self) -> np.ndarray:
        """Whether each token has the stem of a word in a relation's or a type's name."""
        return np.asarray(self.pairs[:, :, [0, 5]].max(axis=(0, 2)) > 0)

    def nearness(self, element: int) -> np.ndarray:
        """Of each token to the element's name, or to its type's."""
        return np.asarray(self.pairs[element, :, 3].clip(min=self.pairs[element, :, 8]))

    def aboutness(self, element: int | slice) -> np.ndarray:
        """Its nearness to those, or to the things at either end of a step."""
        return np.asarray(self.pairs[element][..., [3, 8, 13, 15, 16]].max(axis=-1))


class Elements(NamedTuple):
    """The steps and the types that may bear on a question."""

    steps: Ids
    types: Ids

    @property
    def first_type(self) -> int:
        return 1 + len(self.steps)

    @property
    def first_mention(self) -> int:
        return self.first_type + len(self.types)


class _Match(NamedTuple):
    """Of each token to some names, as (names, tokens)."""

    stem: np.ndarray
    spelling: np.ndarray
    cosine: np.ndarray
    near: np.ndarray  # The best of those.
    share: np.ndarray  # Of the name's words, how many the question has.


class Featuriser:
    def __init__(self, graph: QueryGraph, vocabulary: Vocabulary, stop_words: frozenset[str]) -> None:
        self._graph = graph
        self._vocabulary = vocabulary
        self._stop_words = stop_words
        opposite = {arc: step for step, arc in enumerate(graph.arc.tolist())}  # The last of an arc is its widest.
        self._opposite = np.array([opposite[arc ^ 1] for arc in graph.arc.tolist()], np.int32)
        self._of_steps = self._describe_steps()

    def of(self, question: Question) -> tuple[Features, Elements]:
        graph = self._graph
        vocabulary = self._vocabulary
        words = [token.text for token in question.tokens]
        likeness = vocabulary.likeness(words)
        counts = np.array(
            [
                at > 0 and word[0].isalpha() and (word not in self._stop_words or len(english.senses_of(word)) > 1)
                for at, word in enumerate(words)
            ],
            np.float32,
        )
        likeness = Likeness(*(each * counts[:, None] for each in likeness))
        predicates, types, columns = (
            _match(likeness, names)
            for names in (vocabulary.of_predicate, vocabulary.of_type, vocabulary.of_name_column)
        )
        chosen = self._chosen(question, predicates, types)
        steps = chosen.steps
        mentioned = np.array([each.type for each in question.mentions], np.int32)
        none = np.full(len(mentioned), NO_ID)
        own_sorts = [
            each.type if each.type != NO_ID else graph.sort[self._opposite[each.steps[0]]] for each in question.mentions
        ]
        # For each element, its row among the predicates, the types and the sorts, and those of where it starts.
        predicate = np.concatenate(([NO_ID], graph.arc[steps] // 2, np.full(len(chosen.types), NO_ID), none))
        kind = np.concatenate(([NO_ID], graph.step_type[steps], chosen.types, mentioned))
        sort = np.concatenate(([NO_ID], graph.sort[steps], chosen.types, own_sorts)).astype(np.int32)
        from_kind = np.concatenate(
            ([NO_ID], graph.step_type[self._opposite[steps]], np.full(len(kind) - chosen.first_type, NO_ID))
        )
        from_sort = np.concatenate(
            ([NO_ID], graph.sort[self._opposite[steps]], np.full(len(kind) - chosen.first_type, NO_ID))
        )
        is_step = (predicate != NO_ID)[:, None]
        own = _Match(
            *(
                np.where(is_step, ours[predicate], theirs[kind])
                for ours, theirs in zip(predicates, columns, strict=True)
            )
        )
        typed = _Match(*(each[kind] for each in types))
        sorts = likeness.sort.T
        best = np.maximum(predicates.near.max(axis=0), types.near.max(axis=0))
        either = np.pad(np.maximum(own.near, typed.near), ((0, 0), (1, 1)))
        pairs = [
            *own, *typed, likeness.phrase.T[predicate], own.near - best, typed.near - best, sorts[sort],
            sorts[sort] - sorts.max(axis=0), sorts[from_sort], types.near[from_kind], either[:, :-2], either[:, 2:],
            columns.near[kind],
        ]  # fmt: skip
        anchors = [(each.start, each.stop) for each in question.anchors]
        tokens = self._describe_tokens(question, predicates, types, sorts)
        elements = self._describe_elements(question, chosen, best)
        features = Features(
            words, tokens, np.stack(pairs, axis=2), elements, np.array(anchors, np.int32).reshape(-1, 2)
        )
        return features, chosen

    def _chosen(self, question: Question, predicates: _Match, types: _Match) -> Elements:
        graph = self._graph
        of_types = types.near.max(axis=1)
        bearing = predicates.near.max(axis=1)[graph.arc // 2] + 0.5 * of_types[graph.step_type]
        bearing += 0.5 * of_types[graph.step_type[self._opposite]] + 0.3 * (
            graph.to_kind + graph.from_kind == Kind.ENTITY
        )
        for mention in question.mentions:
            bearing[mention.steps] += 0.5
        kinds = graph.usable_types[np.argsort(-of_types[graph.usable_types], kind="stable")[:_MOST_TYPES]]
        return Elements(np.sort(np.argsort(-bearing, kind="stable")[:_MOST_STEPS]), np.sort(kinds))

    def _describe_steps(self) -> np.ndarray:
        graph = self._graph
        predicate = graph.arc // 2
        is_back = graph.arc % 2
        origins = np.array([each.origin for each in graph.predicates])[predicate]
        templates = self._vocabulary.templates
        # Whether the tail is the one whom the relation names, or who acts: a father, an owner, a director.
        tail_acts = np.array(
            [not each.startswith("{head} ") or " has " in each or each.endswith("by {tail}") for each in templates], int
        )
        is_verb = np.array([each.startswith("{head} ") and " has " not in each for each in templates])[predicate]
        of_predicate = self._vocabulary.of_predicate[predicate]
        is_named_for_type = [
            (of_predicate == self._vocabulary.of_type[graph.step_type[steps]]).all(axis=1)
            for steps in (slice(None), self._opposite)
        ]
        columns = [
            np.ones(len(predicate)), is_back, *(np.maximum(graph.to_kind, graph.from_kind) == kind for kind in Kind),
            graph.is_of_years, origins == "key", origins == "qualifier", np.isin(origins, ("head", "tail")),
            graph.fan_out == 1, graph.fan_in == 1, *(np.log([graph.fan_out, graph.fan_in]).clip(max=4) / 4),
            (2 * tail_acts[predicate] - 1) * (1 - 2 * is_back), is_verb, graph.step_type == NO_ID,
            graph.overlaps[graph.sort, graph.sort[self._opposite]], *is_named_for_type,
            (of_predicate != NO_ID).sum(axis=1) / 4,
        ]  # fmt: skip
        return np.array(columns, np.float32).T

    def _describe_elements(self, question: Question, chosen: Elements, best: np.ndarray) -> np.ndarray:
        graph = self._graph
        elements = np.zeros((chosen.first_mention + len(question.mentions), OF_ELEMENTS), np.float32)
        elements[1 : chosen.first_type, :_OF_STEPS] = self._of_steps[chosen.steps]
        for at, kind in enumerate(chosen.types.tolist(), chosen.first_type):
            is_of_facts = graph.is_qualified_fact(graph.members(kind)[0])
            elements[at, _OF_STEPS : _OF_STEPS + 3] = 1, self._vocabulary.has_name[kind], is_of_facts
        has_capitals = not question.text[1:].islower()
        for at, mention in enumerate(question.mentions, chosen.first_mention):
            tokens = mention.tokens
            around = [each.tokens for each in question.mentions if each.how == "exact"] + question.marked
            elements[at, _OF_STEPS + 3 :] = [
                graph.kind[mention.nodes[0]] != Kind.ENTITY,
                min(len(tokens), 4) / 4,
                np.log(mention.end - mention.start) / 3,
                tokens in question.marked,
                mention.is_proper and has_capitals and question.written(tokens).islower(),
                any(each.start <= tokens.start and tokens.stop <= each.stop and each != tokens for each in around),
                best[tokens.start : tokens.stop].min(),
                self._stop_words.issuperset(question.tokens[one].text for one in tokens),
                len(mention.nodes) > 1,
                *(mention.how == how for how in get_args(How)),
            ]
        return elements

    def _describe_tokens(self, question: Question, predicates: _Match, types: _Match, sorts: np.ndarray) -> np.ndarray:
        graph = self._graph
        is_ordered = np.zeros(len(predicates.near), bool)
        is_ordered[graph.arc[graph.is_ordered.astype(bool)] // 2] = True
        rows = []
        for at, token in enumerate(question.tokens):
            mentions = [each for each in question.mentions if at in each.tokens]
            quantities = [each for each in question.quantities if at in each.tokens]
            rows.append(
                [
                    token.text in self._stop_words,
                    at > 1 and question.text[token.start].isupper(),
                    any(at in each for each in question.marked),
                    bool(quantities),
                    any(each.period for each in quantities),
                    any(each.number is not None and each.number < 10 for each in quantities),
                    any(each.how == "exact" and graph.kind[each.nodes[0]] == Kind.ENTITY for each in mentions),
                    any(each.how == "exact" and graph.kind[each.nodes[0]] != Kind.ENTITY for each in mentions),
                    any(each.how != "exact" for each in mentions),
                    any(len(each.tokens) > 1 for each in mentions),
                    english.is_low(token.text),
                    len(english.senses_of(token.text)) > 1,
                    *(bool(ending.fullmatch(token.text)) for ending in _ENDINGS),
                ]
            )
        matches = (predicates.stem, predicates.cosine, predicates.spelling, types.stem, types.cosine, sorts)
        best = [*(each.max(axis=0) for each in matches), (predicates.near * is_ordered[:, None]).max(axis=0)]
        return np.hstack((np.array(rows, np.float32), np.array(best, np.float32).T))


def _match(likeness: Likeness, names: Ids) -> _Match:
    """`names` has the words of each in a row."""
    stem, spelling, cosine = (each.T[names] for each in likeness[:3])
    near = np.maximum(np.maximum(stem, 0.8 * spelling), cosine)
    share = near.max(axis=2).sum(axis=1) / (names != NO_ID).sum(axis=1).clip(min=1)
    best = [each.max(axis=1) for each in (stem, spelling, cosine, near)]
    return _Match(best[0], best[1], best[2], best[3], np.broadcast_to(share[:, None].astype(np.float32), best[0].shape))
