"""What the inspector shows beside a verdict: other readings, an unknown name's nearest, and each namesake's answers."""

from typing import Any

import numpy as np
from scipy.special import softmax

from kgnli.retrieval.answers.answerer import Answerer
from kgnli.retrieval.answers.confidence import evidence_for
from kgnli.retrieval.answers.parser import Parsed
from kgnli.retrieval.answers.reading import Reader

_READINGS = 5
_NAMESAKES = 20
_ANSWERS_OF_EACH = 1000


def explanation_of(answerer: Answerer, parsed: Parsed) -> dict[str, Any]:
    question = parsed.prepared.question
    reader = Reader(question, answerer.graph, answerer.parser.vocabulary)
    best = evidence_for(parsed)[0] if parsed.candidates else None
    shares: dict[str, float] = {}
    scores = np.array([each.score for each in parsed.candidates])
    for candidate, share in zip(parsed.candidates, softmax(scores).tolist() if best else (), strict=True):
        reading = reader.reading_of(candidate.query)
        shares[reading] = shares.get(reading, 0) + share
    unknown = [
        {"name": name, "nearest": [{"name": each, "question": question.text.replace(name, each)} for each in nearest]}
        for name, nearest in answerer.unknown_names(parsed, best)
    ]
    namesakes = [
        {
            "name": answerer.graph.name_of(node),
            "id": next((each.id for each in answerer.graph.graphs.entities(node)), None),
            "about": _about(answerer, node),
            "answers": answers[:_ANSWERS_OF_EACH],
            "answers_in_all": len(answers),
        }
        for _, each_alone in (answerer.namesakes(best.query, _NAMESAKES) if best else ())
        for node, answers in each_alone.items()
    ]
    likeliest = sorted(shares.items(), key=lambda each: -each[1])[:_READINGS]
    readings = [{"reading": reading, "share": share} for reading, share in likeliest]
    return {"readings": readings, "unknown": unknown, "namesakes": namesakes}


def _about(answerer: Answerer, node: int) -> list[str]:
    """A few facts that tell it apart."""
    graphs = answerer.graph.graphs
    facts = graphs.adjacency.fact[graphs.adjacency.edges_of(np.array([node]))[:2]]
    return graphs.sentences(facts) if len(facts) else []
