"""One method, run and timed on a file that has gold facts, answers or chains."""

import time
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from kgnli.io.progress import progress
from kgnli.retrieval.engine import Engine
from kgnli.retrieval.evaluation.answers import AnswerScorer, asked_in
from kgnli.retrieval.evaluation.scorer import Scorer, questions_of
from kgnli.retrieval.execution.executor import Executor
from kgnli.retrieval.facts import Pair
from kgnli.retrieval.ranking import Ranking

_BATCH = 512


def against_gold(engine: Engine, batches: Sequence[pa.RecordBatch], file: object, misses: int) -> dict[str, Any]:
    scorer = Scorer(engine.graphs, questions_of(batches), file)
    rankings, milliseconds = timed(engine, [question.pair for question in scorer.questions])
    scores = scorer.score([[hit.fact for hit in each.hits] for each in rankings], engine.options.k, misses)
    return {"gold": scorer.describe(), "ms_per_pair": milliseconds, **scores}


def against_answers(engine: Engine, batches: Sequence[pa.RecordBatch], file: object) -> dict[str, Any]:
    scorer = AnswerScorer(engine, asked_in(batches, file), file)
    rankings, milliseconds = timed(engine, [each.pair for each in scorer.asked])
    return {"answers": scorer.describe(rankings), "ms_per_pair": milliseconds, **scorer.score(rankings)}


def timed(engine: Engine, pairs: Sequence[Pair]) -> tuple[list[Ranking], float]:
    """With the milliseconds for a pair. They leave out what is done once: loading, indexing and encoding facts."""
    batches = [pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH)]
    Executor(engine).prepare(batches, len(pairs))
    engine.rankings(pairs[:4])
    engine.method.clear_cache()
    found = []
    began = time.perf_counter()
    with progress(engine.options.method, len(pairs), "pairs") as bar:
        for batch in batches:
            found += engine.rankings(batch)
            bar.update(len(batch))
    return found, round(1000 * (time.perf_counter() - began) / len(pairs), 2)
