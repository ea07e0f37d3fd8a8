"""The one predictor behind `kgnli predict`, `Classifier` and the service."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from kgnli.io.settings import one_of
from kgnli.nli.controls import Donors, with_facts_of
from kgnli.nli.effects import EFFECTS, effects
from kgnli.nli.examples import TEXTS, Example, examples_of, facts_kept
from kgnli.nli.options import Condition
from kgnli.nli.predictions import PairClassifier, Probabilities, with_predictions
from kgnli.retrieval.augmented.schema import KNOWLEDGE
from kgnli.retrieval.engine import Engine, pairs_of
from kgnli.retrieval.facts import SIDES, Pair

SEEN = pa.field("seen", KNOWLEDGE.type)


class StoredSplit:
    """A run's predictions on one split, as training left them."""

    def __init__(self, predictions: pa.Table, seed: int) -> None:
        pairs = pairs_of(predictions)
        self.donors = Donors(pairs, seed)
        self.rows = {pair: row for row, pair in enumerate(pairs)}
        self._probabilities = predictions["probabilities"]

    def probabilities(self, pair: Pair) -> list[float]:
        return [share for _, share in self._probabilities[self.rows[pair]].as_py()]


class _Shown(NamedTuple):
    examples: list[Example]
    source: pa.RecordBatch  # For each example, the row whose facts it got.
    lent: list[bool] | None  # Under `shuffled`, whether it found a donor.


class Predictor:
    """A pair of a `stored` split is shown the facts that it was shown then, under any control.

    A new pair under `shuffled` draws on the first such split, so that no result depends on the rest of its batch.
    """

    def __init__(
        self,
        model: PairClassifier,
        engine: Engine | None,
        stored: Mapping[str, StoredSplit] | None = None,
        precision: str = "float32",
    ) -> None:
        """There is no engine for a run that reads no facts. `precision` is that of the stored predictions."""
        self.model = model
        self.engine = engine
        self._stored = stored or {}
        self._precision = precision
        self.condition: Condition = model.options.condition
        self._per_side = bool(engine and engine.options.output.per_side)

    def columns(self, rows: pa.RecordBatch, explain: bool = False) -> pa.RecordBatch:
        """Augmented rows with their predictions. `seen` is added where the run is not shown `knowledge` as it is."""
        shown = self._shown(pairs_of(rows), None, rows)
        scores = self._probabilities(shown.examples, None)
        rows = with_predictions(rows, self.model.labels, scores, self.model.truncated(shown.examples))
        if self.condition.form != "concepts" and (shown.lent or self.condition.k) and self.engine:
            rows = rows.append_column(SEEN, pa.array(self._facts(shown), SEEN.type))
        if explain:
            found = [effects(self.model, each) for each in shown.examples]
            rows = rows.append_column(EFFECTS, pa.array(found, EFFECTS.type))
        return rows

    def predict(
        self, pairs: Sequence[Pair], attention: bool = False, explain: bool = False, split: str | None = None
    ) -> list[dict[str, Any]]:
        """Each pair's prediction, with the facts that the model saw. `split` settles a pair that several have."""
        if split is not None and split != "train" and self._stored:
            one_of(split, self._stored, "split")
        shown = self._shown(pairs, split)
        labels = self.model.labels
        results = []
        attend = getattr(self.model, "attention", None) if attention else None
        found = self._facts(shown), self._probabilities(shown.examples, split), self.model.truncated(shown.examples)
        for example, facts, scores, truncated in zip(shown.examples, *found, strict=True):
            result = {
                "prediction": labels[scores.argmax()],
                "probabilities": dict(zip(labels, scores.tolist(), strict=True)),
                "truncated": truncated,
                "knowledge": facts,
            }
            if self.condition.form == "concepts":
                result |= {f"{side}_concepts": list(names) for side, names in zip(SIDES, example.concepts, strict=True)}
            if explain:
                result["effects"] = effects(self.model, example)
            results.append(result | ({"attention": attend(example)} if attend and example.facts else {}))
        return results

    def _shown(self, pairs: Sequence[Pair], split: str | None, own: pa.RecordBatch | None = None) -> _Shown:
        if self.condition.knowledge != "shuffled":
            rows = self._retrieved(pairs) if own is None else own
            return _Shown(examples_of(rows, self.condition, self._per_side), rows, None)
        homes = (self._split_with(pair, split) or next(iter(self._stored.values()), None) for pair in pairs)
        donors = [home.donors.of(pair) if home else None for pair, home in zip(pairs, homes, strict=True)]
        rows = self._retrieved([donor or ("", "") for donor in donors])
        lent = zip(pairs, donors, examples_of(rows, self.condition, self._per_side), strict=True)
        examples = [
            with_facts_of(example if donor else None, Example(*pair, None), self.condition.seed)
            for pair, donor, example in lent
        ]
        return _Shown(examples, rows, [donor is not None for donor in donors])

    def _retrieved(self, pairs: Sequence[Pair]) -> pa.RecordBatch:
        texts = ([pair[0] for pair in pairs], [pair[1] for pair in pairs], [None] * len(pairs))
        rows = pa.record_batch([pa.array(column, pa.string()) for column in texts], TEXTS)
        if self.engine:
            found = self.engine.columns(pairs)
            rows = pa.record_batch(rows.columns + found.columns, TEXTS + found.schema.names)
        return rows

    def _facts(self, shown: _Shown) -> list[list[dict[str, Any]]]:
        if not self.engine or self.condition.form == "concepts":
            return [[] for _ in shown.examples]
        kept = facts_kept(shown.source, self.condition.k, self._per_side)
        if shown.lent is None:
            return kept
        # Their spans and reasons are about the donor's text.
        borrowed = {"spans": [], "reason": "retrieved for another pair"}
        return [[fact | borrowed for fact in facts if lent] for facts, lent in zip(kept, shown.lent, strict=True)]

    def _probabilities(self, examples: Sequence[Example], split: str | None) -> Probabilities:
        scores = self.model.probabilities(examples)
        if self._precision != "float32":
            # Rounding in bfloat16 depends on a pair's batch, so no second pass could give the stored figures.
            for at, example in enumerate(examples):
                home = self._split_with(example[:2], split)
                if home:
                    scores[at] = np.array(home.probabilities(example[:2]))
        return scores

    def _split_with(self, pair: Pair, name: str | None) -> StoredSplit | None:
        splits = [self._stored[name]] if name and name in self._stored else self._stored.values()
        return next((split for split in splits if pair in split.rows), None)
