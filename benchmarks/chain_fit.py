"""Fits the general weights of `chains`, and shows how they carry to other graphs and wordings."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from benchmarks.chain_questions import DOMAINS, MADE_UP, Composer, Row, metaqa, triples_of
from benchmarks.measures import GOLD_SETS, Result
from kgnli import Retriever
from kgnli.retrieval.fit.paths import Candidates, Choices, candidates_for
from kgnli.retrieval.methods.chains.features import FEATURES
from kgnli.retrieval.methods.chains.ranker import Ranker

PENALTY = 3e-4
ROUNDS = 4
UNANSWERED = ("science questions to MetaQA", "science questions to ExplaGraphs")
TO_A_SECOND_NAME = ("yes or no", "conditions", "hypothesis")


def candidates(kg: object, rows: Sequence[Row], weights: np.ndarray) -> list[Candidates]:
    """These questions' kinds are known, so a path of another length or kind is wrong though it reach the answers."""
    method = Retriever(kg, "chains", precision="float32").engine.method
    method.search.ranker = Ranker(weights.astype(np.float32))
    found = []
    for row in rows:
        names = row["chains"][0][0][::2] if row.get("kind") == "yes or no" else row.get("answers", ())
        answers = {concept for name in names for concept in method.analyser.linker.named(name)}
        each = candidates_for(method.search, (row["question"], row.get("hypothesis", "")), answers)
        length, is_closed = row.get("hops") or len(row.get("chains", [[]])[0]), row.get("kind") in TO_A_SECOND_NAME
        fits = [
            (paths.stop >= 0) == is_closed if paths.steps.shape[1] == length else paths.stop < -1
            for paths in each.paths
        ]
        found.append(each._replace(f1=each.f1 * np.concatenate([[], *fits])))
    return found


def fit(answered: Sequence[tuple[list[Candidates], float]], unanswered: Sequence[list[Candidates]]) -> np.ndarray:
    """Each set of questions has a weight. Those that the KG does not answer teach when to choose no path."""
    rows = [(each, weight / len(own)) for own, weight in answered for each in own if each.is_right.any()]
    rows += [(each, 0.3 / len(own)) for own in unanswered for each in own if len(each.f1)]
    total = sum(weight for _, weight in rows)
    choices = Choices([each for each, _ in rows], [weight / total for _, weight in rows])
    spread = choices.features.std(axis=0) + 0.05
    scaled = choices.features / spread

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = choices.loss(scaled @ weights)
        return value + PENALTY * weights @ weights, slope @ scaled + 2 * PENALTY * weights

    return minimize(loss, np.zeros(len(FEATURES)), jac=True, method="L-BFGS-B").x / spread


def right_first(questions: Sequence[Candidates], weights: np.ndarray) -> float:
    return float(np.mean([len(each.f1) and each.is_right[(each.features @ weights).argmax()] for each in questions]))


def question_sets(data: Path) -> dict[str, tuple[object, list[Row]]]:
    """Each KG with its questions, by name."""
    films = data / "metaqa/kb.tsv.gz"
    sets = {}
    for hops in (1, 2, 3):
        sets[f"MetaQA train, {hops} hops"] = films, [row | {"hops": hops} for row in metaqa(data, hops, "train")[:300]]
    for name in DOMAINS:
        triples = triples_of(name, data)
        rows = Composer(name, triples).questions(600 if name in MADE_UP else 200)
        sets[name] = pd.DataFrame(triples, columns=["head", "relation", "tail"]), rows
    lines = (data / "gold/openbookqa/train.jsonl").read_text().splitlines()[::12]
    science = [{"question": json.loads(line)["premise"]} for line in lines]
    sets[UNANSWERED[0]] = films, science[:250]
    sets[UNANSWERED[1]] = data / GOLD_SETS["explagraphs"], science[250:]
    return sets


def fit_chains(data: Path, with_metaqa: bool = True) -> np.ndarray:
    """The weights steer the search for the paths that they are fitted on, so the two steps take turns."""
    sets = question_sets(data)
    shares = dict.fromkeys(MADE_UP, 1.0)
    if with_metaqa:
        shares |= {name: 0.5 for name in sets if name.startswith("MetaQA")}
    weights = np.zeros(len(FEATURES))
    for _ in range(ROUNDS):
        answered = [(candidates(*sets[name], weights), share) for name, share in shares.items()]
        unanswered = [candidates(*sets[name], weights) for name in UNANSWERED]
        weights = fit(answered, unanswered)
    return weights


def run(data: Path) -> Iterator[Result]:
    weights = Ranker().weights
    blind = fit_chains(data, with_metaqa=False)
    for name, (kg, rows) in question_sets(data).items():
        if name not in UNANSWERED:
            detail = f"{right_first(candidates(kg, rows, blind), blind):.3f} when fitted without MetaQA's questions"
            yield Result(
                f"{name}: the first path is right", right_first(candidates(kg, rows, weights), weights), detail
            )
