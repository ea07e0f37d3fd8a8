"""A data set's pairs to the augmented parquet, scored against their gold facts if they have any."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from kgnli.io.atomic import atomic_folder, write_json
from kgnli.io.errors import InputError
from kgnli.io.progress import log
from kgnli.pipeline.stages import inputs
from kgnli.pipeline.workspace import Workspace
from kgnli.retrieval.augmented.schema import GOLD
from kgnli.retrieval.augmented.verdicts import with_typed_answers
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.evaluation.answers import AnswerScorer, asked_in, has_answers
from kgnli.retrieval.evaluation.gold import is_list
from kgnli.retrieval.evaluation.scorer import Scorer, questions_of
from kgnli.retrieval.execution.writer import summary, write_augmented
from kgnli.retrieval.facts import Chain
from kgnli.retrieval.ranking import Hit, Ranking, Verdict


def run(workspace: Workspace, name: str) -> None:
    plan = workspace.plan("retrieve", name)
    metrics = {}
    with (
        inputs.executor(workspace, name, plan, workspace.out("index", name)) as executor,
        executor.engine.method.reading_cache(workspace.out("index", name)),
        atomic_folder(workspace.out("retrieve", name)) as folder,
    ):
        for split, file in workspace.splits("data", plan["dataset"]).items():
            tally = write_augmented(executor, inputs.batches(file), pq.read_metadata(file).num_rows, folder / file.name)
            metrics[split] = tally.metrics()
            log.info("%s/%s: %s", name, split, summary(metrics[split]))
            if GOLD in (schema := pq.read_schema(file)).names:
                metrics[split] |= _against_gold(executor.engine, folder / file.name, f"{name}/{split}")
            if has_answers(schema) and "choices" not in schema.names:
                metrics[split] |= _against_answers(executor.engine, folder / file.name, f"{name}/{split}")
    write_json(workspace.metrics("retrieve", name), metrics)
    write_json(workspace.headline("retrieve", name), _headline(metrics, executor.engine.options.k))


def _headline(metrics: dict[str, dict[str, Any]], k: int) -> dict[str, float]:
    """Of the dev split, or else of the last."""
    own = metrics.get("dev") or list(metrics.values())[-1]
    figures = {
        "with_facts": own["share_with_facts"],
        "recall": own.get(GOLD, {}).get(f"recall@{k}"),
        "whole_chain": own.get("answers", {}).get("whole_chain"),
        "right": own.get("answers", {}).get("right"),
    }
    return {name: value for name, value in figures.items() if value is not None}


def _against_gold(engine: Engine, file: Path, name: str) -> dict[str, Any]:
    """Another KG than the gold's own is a fair thing to try, so its parquet is kept, with no score."""
    if not any(map(is_list, pq.read_table(file, columns=[GOLD])[GOLD].to_pylist())):
        return {}
    questions = questions_of(inputs.batches(file, columns=["id", "premise", "hypothesis", GOLD]))
    try:
        scorer = Scorer(engine.graphs, questions, name)
    except InputError as error:
        log.error("No score for %s", error)
        return {GOLD: {"error": error.cause}}
    found = zip(_rankings(engine, file), questions, strict=True)
    lists = [[hit.fact for hit in ranking.hits] for ranking, question in found if question.gold]
    scores = scorer.score(lists, engine.options.k)
    log.info("%s: recall@%d is %.3f", name, engine.options.k, scores["recall_by_k"][-1])
    ends = {
        f"{measure}_{end}": value
        for measure in (f"recall@{engine.options.k}", "mrr", "ndcg")
        for end, value in zip(("low", "high"), scores["intervals"][measure], strict=True)
    }
    missing = scorer.describe()["missing_from_kg"]
    return {GOLD: {measure: scores[measure] for measure in scores["intervals"]} | ends | {"missing_from_kg": missing}}


def _against_answers(engine: Engine, file: Path, name: str) -> dict[str, Any]:
    asked = asked_in(inputs.batches(file), name)
    if not any(each.answers for each in asked):
        return {}
    rankings = [ranking for ranking, each in zip(_rankings(engine, file), asked, strict=True) if each.answers]
    scores = AnswerScorer(engine, asked, name).score(rankings)
    log.info("%s: the first chain ends in an answer for %.1f%%", name, 100 * scores["first_chain"])
    return {"answers": {measure: scores[measure] for measure in scores["intervals"]}}


def _rankings(engine: Engine, file: Path) -> Iterator[Ranking]:
    """As far as a score needs them."""
    starts = {graph.name: int(start) for graph, start in zip(engine.graphs.graphs, engine.graphs.starts, strict=False)}
    columns = ["knowledge", "chains", "answers", "answer_type", "confidence"]
    for row in (
        with_typed_answers(row) for batch in inputs.batches(file, columns=columns) for row in batch.to_pylist()
    ):
        hits = [Hit(starts[fact["kg"]] + fact["triple_id"], "", None, "") for fact in row["knowledge"]]
        verdict = None if row["confidence"] is None else Verdict(row["answers"], row["confidence"])
        yield Ranking(hits, [Chain(**chain) for chain in row["chains"]], verdict=verdict)
