"""A frozen model with its facts and gates, for new questions."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from kgnli.embeddings.hardware import Device
from kgnli.io.atomic import atomic_file
from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.io.replacing import replacing
from kgnli.pipeline.outputs import check_output, check_place
from kgnli.retrieval.inputs import read_pairs
from kgnli.retriever import Retriever
from kgnli.runs import find_run, retrieval_of, workspace_of
from kgnli.trials import gate
from kgnli.trials.api import options_for, retrieving
from kgnli.trials.conditions import NONE, RETRIEVED, Case, facts_for
from kgnli.trials.models.base import FrozenModel
from kgnli.trials.models.choosing import open_model
from kgnli.trials.models.function import Function
from kgnli.trials.options import TrialOptions, TrialRunOptions
from kgnli.trials.outcomes import Asked, Outcome
from kgnli.trials.plan import check_facts, shown_to
from kgnli.trials.questions import NLI_LABELS, chosen, questions_in
from kgnli.trials.result import SCHEMA, Trial

_OF_TRIALS = ("condition", "answers", "outcome", "correct")
_COLUMNS = pa.schema([column for column in SCHEMA if column.name not in _OF_TRIALS])


class Reader:
    """What a trial measures as `retrieved`. It takes the trial's `retriever`, `model` and `options`.

    Texts with no choices of their own choose among the `classes`, which for pairs default to the three of NLI.
    """

    def __init__(
        self, retriever: Retriever, model: str | Function, classes: Sequence[str] = (), **options: Any
    ) -> None:
        self._retriever = retriever
        self._classes = list(classes)
        self._options, self._function = options_for(model, options)
        self._models: dict[str, FrozenModel] = {}

    @classmethod
    def load(cls, run: str | os.PathLike[str], device: Device = "auto") -> Self:
        """`run` is a trial's name in the current workspace, or the path of its folder."""
        folder = find_run(run)
        trial = Trial.load(folder)
        about = trial.summary()
        graphs, options = retrieval_of(about["retrieval"], folder, device)
        # A trial from before the gates measured the model without them.
        own = TrialRunOptions.parse({"gate": False} | about["options"] | {"device": device})
        kept = set(own.applicable()) & set(TrialOptions.model_fields) - {"limit", "sample", "labels"}
        given = own.seen_from(workspace_of(folder).root).model_dump(include=kept, exclude_defaults=True)
        choices = trial.table["choices"]
        has_classes = about["task"] == "pairs" or all(each == choices[0] for each in choices)
        return cls(Retriever.of_stores(graphs, options, None, {}), classes=choices[0].as_py() * has_classes, **given)

    def predict(self, questions: Any, **options: Any) -> Any:
        """A DataFrame with each question's `prediction`, the `facts` shown and their `weight`. Answers are not used."""
        return self._table(questions, options).to_pandas()

    def write(self, questions: Any, path: str | os.PathLike[str], **options: Any) -> dict[str, int]:
        """As `predict`, into a parquet file. Returns how often each prediction was made."""
        read = read_pairs(questions, **options)
        check_output(Path(path), ".parquet", [read.table.origin, *self._retriever.paths])
        table = self._table(read, {})
        with atomic_file(Path(path)) as scratch:
            pq.write_table(table, scratch, compression="zstd")
        return dict(Counter(table["prediction"].drop_null().to_pylist()).most_common())

    def fit(self, examples: Any, folder: str | os.PathLike[str], **options: Any) -> dict[str, Any]:
        """Learns the gate's weighing from labelled examples, and writes a folder for the option `gate`."""
        read = read_pairs(examples, **options)
        path = Path(folder).expanduser()
        check_place(path, [read.table.origin, *self._retriever.paths])
        with replacing(path.resolve(), gate.MANIFEST, "gate") as scratch:
            outcomes = self._outcomes(read, self._options.model_copy(update={"gate": True}), are_labelled=True)
            weighed = [
                (each.opinions, [choice in each.prompt.question.answers for choice in each.prompt.question.choices])
                for each in outcomes
                if each.opinions
            ]
            if not weighed:
                cause = "no example has both facts and the model's probabilities for its choices"
                raise InputError(cause, "Give labelled pairs or questions with choices, and a Hugging Face model.")
            fitted = gate.Gate.fitted(weighed)
            fitted.write(scratch)
        gates = {"none": gate.Gate(trust=0), "default": gate.Gate(), "fitted": fitted}
        accuracy = {name: each.accuracy(weighed) for name, each in gates.items()}
        return {"examples": len(outcomes), "used": len(weighed), **fitted._asdict(), "accuracy": accuracy}

    def _table(self, questions: Any, options: dict[str, Any]) -> pa.Table:
        outcomes = self._outcomes(read_pairs(questions, **options), self._options, are_labelled=False)
        missing = sum(each.prediction is None for each in outcomes)
        if missing:
            log.warning("%s questions have no prediction; `reply` and `error` say why", f"{missing:,}")
        return pa.Table.from_pylist([each.row() for each in outcomes], _COLUMNS)

    def _outcomes(self, pairs: Any, options: TrialOptions, are_labelled: bool) -> list[Outcome]:
        examples = retrieving(pairs, self._retriever)
        check_facts(examples.retrieval, options)
        rows = examples.rows
        if not are_labelled:
            rows = rows.set_column(rows.schema.get_field_index("label"), "label", pa.nulls(len(rows), pa.string()))
        usual = NLI_LABELS if not are_labelled and any(rows["hypothesis"].to_pylist()) else ()
        questions = questions_in(rows, options, self._classes or usual)
        asked = chosen(questions, options, examples.origin) if are_labelled else questions
        task = asked[0].task
        if task not in self._models:
            self._models[task] = open_model(options, asked[0], self._function)
        model = self._models[task]
        facts = facts_for(asked, examples.retrieve, shown_to(model, task, examples.retrieval, options))
        cases = [Case(each, RETRIEVED, facts[each.row].gated) for each in asked]
        if options.gate and model.may_give_scores and task != "answers":
            cases += (Case(each, NONE, []) for each in asked)
        return Asked(model, cases, options).outcomes()[: len(asked)]
