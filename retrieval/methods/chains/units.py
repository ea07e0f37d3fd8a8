"""From the queries that a search found to chains of facts, best first."""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kgnli.kg.arrays import NO_ID, Ids, distinct
from kgnli.retrieval.answers import algebra as q
from kgnli.retrieval.answers.coincidence import words_against
from kgnli.retrieval.answers.evidence import Link, Walk, walks_for
from kgnli.retrieval.answers.execution import Execution, TooLargeError, contains
from kgnli.retrieval.answers.graph import QueryGraph
from kgnli.retrieval.answers.parser import Parsed
from kgnli.retrieval.answers.search import Candidate
from kgnli.retrieval.facts import Pair, Span
from kgnli.retrieval.ranking import Hit, Unit
from kgnli.retrieval.text.linker import Linker
from kgnli.retrieval.text.reasons import side_of, text_at

# A query's later chains give way to the first chains of less likely ones, as the likeliest may be wrong.
_OF_QUERY = 0.5
_OF_PLACE = 1.3
_FOR_JOINING = 8.0  # In log odds: whoever gives two texts wants them joined.
_IF_COINCIDENCE = 0.25
_MOST_EDGES = 200_000
_EXPLAINED = 0.5
_NAMES_THE_STEP = 0.75


class Ranked(NamedTuple):
    parsed: Parsed
    offset: int  # Of its window in the premise.
    candidate: Candidate
    share: float  # Its probability, if the text asks for any of the queries.


class Chains:
    def __init__(
        self,
        pair: Pair,
        windows: Sequence[tuple[int, Parsed]],
        graph: QueryGraph,
        linker: Linker,
        answered: Candidate | None,
        confidence: float,
    ) -> None:
        """A long text has several windows. `answered` is the query that gave the answers, with this confidence."""
        self._pair = pair
        self._graph = graph
        self._linker = linker
        self._stop_words = linker.stop_words
        self._answered = answered
        self._of_answers = confidence
        self._execution = Execution(graph, np.inf if answered else _MOST_EDGES)
        nodes_of = graph.graphs.adjacency.nodes_of
        self._goals = {
            node: Span("hypothesis", each.start, each.end)
            for each in linker.mentions(pair[1])
            for node in graph.canonical[list(nodes_of(each.concept))].tolist()
        }
        self._goal_nodes: Ids = distinct(np.array(list(self._goals), np.int32))
        found = [
            (parsed, offset, each)
            for offset, parsed in windows
            for each in parsed.candidates
            if each is answered or _has_facts(each)
        ]
        scores = np.array([each.score for *_, each in found])
        none = min((parsed.none for _, parsed in windows), default=0)
        # That the text asks for any of them.
        self.confidence = float(np.exp(-np.logaddexp(none - np.logaddexp.reduce(scores), 0)))
        joins = np.array([self._joins(each) for *_, each in found], bool)
        self.joins = bool(joins.any())
        scores += _FOR_JOINING * joins
        scores[[each is answered for *_, each in found]] = scores.max(initial=-np.inf) + 1e-3
        shares = np.exp(scores - np.logaddexp.reduce(scores)).tolist()
        self.ranked = sorted(
            (Ranked(*each, share) for each, share in zip(found, shares, strict=True)), key=lambda each: -each.share
        )

    def units(self, least_share: float) -> Iterator[Unit]:
        """No two pass through the same entities, as they would where a KG states a fact in both directions."""
        waiting = [
            (-(each.share**_OF_QUERY), at, 0)
            for at, each in enumerate(self.ranked)
            if each.share >= least_share or not at
        ]
        walks = [self._walks(self.ranked[at]) for _, at, _ in waiting]
        seen: set[tuple[int, ...]] = set()
        while waiting:
            score, at, place = heapq.heappop(waiting)
            found = next((each for each in walks[at] if self._key(each[0]) not in seen), None)
            if found:
                seen.add(self._key(found[0]))
                yield self._unit(self.ranked[at], *found, -score)
                heapq.heappush(
                    waiting, (-(self.ranked[at].share ** _OF_QUERY) / (place + 2) ** _OF_PLACE, at, place + 1)
                )

    def _joins(self, candidate: Candidate) -> bool:
        result = candidate.result
        return (
            candidate.topic != NO_ID
            and isinstance(result, np.ndarray)
            and bool(contains(result, self._goal_nodes).any())
        )

    def _key(self, walk: Walk) -> tuple[int, ...]:
        """A mirror image has the same relation; another relation or qualifier makes another chain."""
        graphs = self._graph.graphs
        facts = [link.fact for link in walk]
        nodes = sorted({node for link in walk for node in link[2:]})
        return (*nodes, *sorted(graphs.relation[facts].tolist()), *sorted(graphs.qualifiers[facts].tolist()))

    def _stated(self, link: Link) -> object:
        """The same for a fact with no direction and its mirror image."""
        graphs = self._graph.graphs
        if graphs.is_directed[link.fact] or self._graph.predicate(link.step).origin != "relation":
            return link.fact
        return frozenset(link[2:]), graphs.relation[link.fact], graphs.qualifiers[link.fact]

    def _walks(self, ranked: Ranked) -> Iterator[tuple[Walk, int]]:
        try:
            for walk, node in walks_for(ranked.candidate.query, self._execution, self._goal_nodes):
                links = list({self._stated(link): link for link in walk if link.fact != NO_ID}.values())
                if links:
                    yield links, node
        except TooLargeError:
            return

    def _unit(self, ranked: Ranked, walk: Walk, end: int, score: float) -> Unit:
        graphs = self._graph.graphs
        question = ranked.parsed.prepared.question
        named = [each for each in q.parts_of(ranked.candidate.query) if isinstance(each, q.Named)]
        mentions = [question.mentions[each.mention] for each in named]
        names = {
            node: Span("premise", ranked.offset + each.start, ranked.offset + each.end)
            for each in mentions
            for node in each.nodes[:64].tolist()
        }
        origin = next((names[node] for link in walk for node in link[2:] if node in names), None)
        relevance = self.confidence * ranked.share**_OF_QUERY
        if ranked.candidate is self._answered:
            relevance = max(relevance, self._of_answers)
        elif words_against(ranked.parsed, ranked.candidate, self._linker):
            relevance *= _IF_COINCIDENCE
        hits = []
        for at, link in enumerate(walk):
            ends = self._ends(link)
            spans = [names.pop(node).naming(role) for node, role in ends if node in names]
            reason = f"step {at + 1}" + (f" from {self._quoted(origin)}" if origin else "")
            goals = [span for span in spans if origin and span.start != origin.start]
            goals += [self._goals[node].naming(role) for node, role in ends if node == end and node in self._goals]
            word = self._word_for(ranked, link.step)
            if word:
                spans.append(word)
                reason += f', for "{text_at(self._pair, word)}"'
            if goals:
                spans += [span for span in goals if span not in spans]
                reason += f", to {self._quoted(goals[0])}"
            hits.append(Hit(link.fact, side_of(spans) if spans else "premise", score, reason, spans, relevance))
        arrival = next((link for link in reversed(walk) if end in link[2:]), None)
        is_stated = arrival is not None and end < self._graph.first_added
        concept = int(graphs.adjacency.concept[end]) if is_stated else NO_ID
        if arrival and concept in (graphs.head[arrival.fact], graphs.tail[arrival.fact]):
            return Unit(hits, score, graphs.name_in(arrival.fact, concept))
        return Unit(hits, score, self._graph.name_of(end))

    def _ends(self, link: Link) -> list[tuple[int, str]]:
        """The link's nodes that are its fact's head or tail."""
        graph = self._graph
        origin = graph.predicate(link.step).origin
        head, tail = (link.target, link.source) if graph.arc[link.step] % 2 else (link.source, link.target)
        if origin != "relation":
            return [(tail, origin)] if origin in ("head", "tail") else []
        is_mirrored = graph.graphs.adjacency.concept[head] != graph.graphs.head[link.fact]
        return [(tail, "head"), (head, "tail")] if is_mirrored else [(head, "head"), (tail, "tail")]

    def _word_for(self, ranked: Ranked, step: int) -> Span | None:
        question, features, chosen, moves = ranked.parsed.prepared
        own = [move for move in ranked.candidate.moves if moves.step[move] == step]
        if not own:
            return None
        fits = ranked.parsed.scores.explained[own[0]] > _EXPLAINED
        nearness = features.nearness(1 + int(chosen.steps.searchsorted(step)))
        fits |= nearness > _NAMES_THE_STEP
        fits &= [token.text not in self._stop_words for token in question.tokens]
        fits &= ~ranked.parsed.is_anchor(ranked.candidate)
        nearness = nearness * fits
        token = question.tokens[int(nearness.argmax())]
        return Span("premise", ranked.offset + token.start, ranked.offset + token.end) if nearness.max() > 0 else None

    def _quoted(self, span: Span) -> str:
        return f'"{text_at(self._pair, span)}"' + f" in the {span.side}" * bool(self._pair[1])


def _has_facts(candidate: Candidate) -> bool:
    """One that starts from no name or number would only list some facts of a relation."""
    if candidate.query.ending != "whether" and isinstance(getattr(candidate.query.of, "other", None), q.Named):
        return False  # It leads only back to a name in the text.
    is_anchored = any(isinstance(each, q.Named | q.Within) for each in q.parts_of(candidate.query))
    return is_anchored and not (isinstance(candidate.result, np.ndarray) and not len(candidate.result))
