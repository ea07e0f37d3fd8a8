"""A run's predictions, with what it was shown for each pair."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from kgnli.inspection.pages import Examples
from kgnli.nli.effects import effects
from kgnli.nli.examples import Example, FactView, examples_of, shuffler
from kgnli.nli.models.base import Model
from kgnli.nli.predictions import probabilities
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.facts import SIDES, Pair


class Predictor:
    """The `shuffled` control draws from the workspace's `stored` pairs, so one request never sees another's facts."""

    def __init__(self, model: Model, engine: Engine | None, stored: Mapping[str, Examples]) -> None:
        self._model, self._engine = model, engine
        self._per_side = bool(engine and engine.options.method == "heuristic")
        self._donors = stored["train"].group(0) if model.options.knowledge == "shuffled" else None
        if self._donors is not None:
            self._shuffled = shuffler(self._examples(self._donors), model.options.seed)
            self._lent = {key: fact | {"spans": []} for row in _facts(self._donors) for key, fact in row.items()}

    def predict(self, pairs: list[Pair], attention: bool, explain: bool) -> list[dict[str, Any]]:
        examples, facts = [Example(*pair, None) for pair in pairs], [dict[FactView, Any]()] * len(pairs)
        if self._donors is not None:
            examples, facts = list(map(self._shuffled, examples)), [self._lent] * len(pairs)
        elif self._engine:
            rows = pa.table(self._engine.columns(pairs))
            for name, column in zip((*SIDES, "label"), zip(*(each[:3] for each in examples), strict=True), strict=True):
                rows = rows.append_column(name, pa.array(column, pa.string()))
            examples, facts = self._examples(rows), _facts(rows)
        labels, results = self._model.labels, []
        attend = getattr(self._model, "attention", None) if attention else None
        for example, known, scores in zip(examples, facts, probabilities(self._model, examples), strict=True):
            result = {
                "prediction": labels[scores.argmax()],
                "probabilities": dict(zip(labels, scores.tolist(), strict=True)),
                "knowledge": [known[fact] for fact in example.facts],
            }
            if self._model.options.has("concepts"):
                result |= {f"{side}_concepts": list(names) for side, names in zip(SIDES, example.concepts, strict=True)}
            if explain:
                result["effects"] = effects(self._model, example)
            results.append(result | ({"attention": attend(example)} if attend and example.facts else {}))
        return results

    def _examples(self, rows: pa.Table) -> list[Example]:
        return examples_of(rows, self._model.options, self._per_side)


def _facts(rows: pa.Table) -> list[dict[FactView, Any]]:
    """Each row's whole facts, under the part that a model sees. Graph models see concepts, and no facts."""
    if "premise_concepts" in rows.schema.names:
        return [{}] * len(rows)
    return [
        {FactView(*map(fact.get, FactView._fields)): fact for fact in facts} for facts in rows["knowledge"].to_pylist()
    ]
