"""A passage as a framework's document."""

from collections.abc import Callable
from typing import Any

from kgnli.results import Passage

# A question, and how many passages are wanted. Without a number, those of the retriever's own k facts.
Search = Callable[[str, int | None], list[Passage]]


def document_id(passage: Passage) -> str:
    return "+".join(f"{fact.kg}:{fact.fact_id}" for fact in passage.facts)


def metadata_of(passage: Passage) -> dict[str, Any]:
    """Plain JSON. Each list has an item for each fact."""
    facts = passage.facts
    relevances = [fact.relevance for fact in facts if fact.relevance is not None]
    return {
        "fact_ids": [fact.fact_id for fact in facts],
        "kgs": [fact.kg for fact in facts],
        "triples": [[fact.head_name, fact.relation, fact.tail_name] for fact in facts],
        "attributes": [dict(fact.attributes) for fact in facts],
        "end": passage.end,
        "score": passage.score,
        "relevance": min(relevances, default=None),
    }
