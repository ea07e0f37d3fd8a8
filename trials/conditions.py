"""The facts that each question is asked with: its own, none, another's, and the file's gold ones."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from kgnli.io.errors import InputError, excerpt
from kgnli.io.tables.records import parse_json
from kgnli.kg.english import agreeing, template_for
from kgnli.kg.text import filled
from kgnli.kg.union import GraphUnion
from kgnli.nli.controls import Donors
from kgnli.retrieval.augmented.schema import FACT, GOLD
from kgnli.retrieval.evaluation.gold import Gold, Key, find_gold, is_list, parse_gold
from kgnli.retrieval.pairs import GOLD_CHAINS
from kgnli.trials.questions import Question
from kgnli.trials.selection import FactRow, Selection, Shown

RETRIEVED = "retrieved"
NONE = "none"
SHUFFLED = "shuffled"
UNGATED = "ungated"
CONTROLS = (NONE, SHUFFLED)

# From the numbers of some rows to those rows as the augmented parquet has them, in order.
Retrieve = Callable[[list[int]], Iterable[pa.RecordBatch]]


class Case(NamedTuple):
    question: Question
    condition: str
    facts: Sequence[FactRow]


def with_controls(
    asked: Sequence[Question], everyone: Sequence[Question], retrieve: Retrieve, shown: Shown, seed: int
) -> Iterator[Case]:
    """Donors come from the whole file, so a question's cases stay the same when more questions are asked."""
    donors = list(map(Donors(everyone, seed).of, asked))
    facts = facts_for([each for each in (*asked, *donors) if each], retrieve, shown)
    borrowed = {"spans": [], "reason": "retrieved for another example"}
    for question, donor in zip(asked, donors, strict=True):
        yield Case(question, RETRIEVED, facts[question.row].gated)
        yield Case(question, NONE, [])
        yield Case(question, SHUFFLED, [{**fact, **borrowed} for fact in facts[donor.row].gated] if donor else [])
        yield Case(question, UNGATED, facts[question.row].ungated)


def facts_for(questions: Sequence[Question], retrieve: Retrieve, shown: Shown) -> dict[int, Selection]:
    """By row."""
    needed = sorted({each.row for each in questions})
    found = (shown.of(row) for batch in retrieve(needed) for row in batch.to_pylist())
    return dict(zip(needed, found, strict=True))


def with_gold(asked: Sequence[Question], rows: pa.Table, graphs: GraphUnion, k: int, origin: object) -> Iterator[Case]:
    """For the questions that have gold facts or chains. Those that the KG holds are worded as it words them."""
    columns = [name for name in (GOLD, GOLD_CHAINS) if name in rows.schema.names]
    cells = rows.select(columns).take([each.row for each in asked]).to_pylist() if columns else []
    gold = [_gold_of(row, k, f"{origin}, example {each.id}") for each, row in zip(asked, cells, strict=False)]
    if not any(gold):
        return
    held = find_gold(graphs, {key for own in gold for key in own})
    stored = zip(held.values(), graphs.facts(np.array(list(held), np.int64)).to_pylist() if held else (), strict=True)
    in_kg = {key: fact for keys, fact in stored for key in keys}
    for question, own in zip(asked, gold, strict=True):
        if own:
            yield Case(question, GOLD, [_gold_fact(in_kg.get(key) or _as_given(key, own[key])) for key in own])


def _gold_of(row: Mapping[str, Any], k: int, place: str) -> Gold:
    """Chains are taken whole, while they fit in k. A question can have hundreds."""
    if is_list(row.get(GOLD)):
        return parse_gold(row[GOLD], place)
    gold: Gold = {}
    for chain in parse_json(row[GOLD_CHAINS], place, 0) if is_list(row.get(GOLD_CHAINS)) else ():
        if not isinstance(chain, list):
            raise InputError(f"the chain {excerpt(chain)} is no list", "Write a list of triples for each.", file=place)
        longer = gold | parse_gold(chain, place)
        if len(longer) > k and gold:
            break
        gold = longer
    return gold


def _as_given(key: Key, text: str) -> FactRow:
    if len(key) == 1:
        return {"sentence": text}
    parts = text.split(" | ")
    head, relation, tail = parts if len(parts) == 3 else key
    ends = {"head": key[0], "tail": key[2], "head_name": head, "tail_name": tail}
    return ends | {"relation": relation, "sentence": filled(agreeing(template_for(relation), head, tail), head, tail)}


def _gold_fact(known: FactRow) -> FactRow:
    blank = {
        "kg": "",
        "fact_id": "",
        "triple_id": -1,
        "weight": 1.0,
        "side": "both",
        "reason": "a gold fact of the example",
    }
    blank |= {field.name: [] for field in FACT if pa.types.is_list(field.type)}
    return {name: known.get(name, blank.get(name)) for name in FACT.names}
