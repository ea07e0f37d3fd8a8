"""Trains the ranker of queries from nothing. It sees no database of Spider's dev split, and nothing of MetaQA."""

import json
import multiprocessing
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy.optimize import minimize

from benchmarks.answers.examples import Example, spider, unpack_databases
from benchmarks.answers.hints import Hints, hinted_scores, score_of
from benchmarks.answers.training import Choice, Derivation, choice_of, train
from benchmarks.answers.works import WORKS, Works
from benchmarks.chain_questions import MADE_UP, Composer, triples_of
from kgnli import Retriever
from kgnli.retrieval.answers.comparison import comparable
from kgnli.retrieval.answers.confidence import confidence_of, evidence_for
from kgnli.retrieval.answers.execution import answers_of
from kgnli.retrieval.answers.model import Model
from kgnli.retrieval.answers.parser import Parser, Prepared
from kgnli.retrieval.answers.question import MOST_TOKENS
from kgnli.retrieval.answers.roles import Role
from kgnli.retrieval.answers.search import Beam, Candidate

ROUNDS = (
    (3e-3,),
    (3e-3, 3e-3),
    (3e-3, 2e-3, 2e-3),
    (2e-3, 1e-3, 1e-3),
    (1e-3, 5e-4, 2e-4),
)  # Each pass's learning rate.
_GRAPHS_OF_A_WORD = 6  # One that fewer graphs' questions have is unknown to the model.
_HELD_OUT = 9  # One graph in this many calibrates the confidence, and is not trained on.
_AS_GOOD = 0.5
_MOST_MISSED = 3.5
_MOST_WRONG = 70
_PENALTY = 0.3


class Case(NamedTuple):
    graph: str
    parser: Parser
    example: Example
    prepared: Prepared


class Found(NamedTuple):
    """Queries for one question. Each right one has its score by the hints."""

    right: dict[Derivation, float]
    wrong: list[Derivation]


def question_sets(data: Path, folder: Path) -> Iterator[tuple[str, Any, list[Example]]]:
    """Each graph's name, source and questions. Some of those belong to other graphs."""
    rng = random.Random(0)
    files = unpack_databases(data, folder)
    answered = spider(data, "train")
    beyond = spider(data, "train-beyond")
    sets: dict[str, tuple[Any, list[Example]]] = {
        name: (files[name], own + beyond[name][::2] + _about_what_it_lacks(own, answered, rng))
        for name, own in answered.items()
    }
    for name in WORKS:
        for variant in (0, 1):
            works = Works(name, variant)
            sets[f"{name}/{variant}"] = _frame(works.triples()), works.examples(150)
    for name in MADE_UP:
        triples = triples_of(name, data)
        rows = Composer(name, triples).questions(300)
        sets[name] = _frame(triples), [_composed(row) for row in rows if row["kind"] != "hypothesis"]
    lines = (data / "gold/openbookqa/train.jsonl").read_text(encoding="utf-8").splitlines()
    science = [json.loads(line)["premise"] for line in lines]
    for name, (source, own) in sets.items():
        others = rng.sample([each for each in sets if each[:4] != name[:4]], 2 + len(own) // 12)
        foreign = [rng.choice(sets[other][1]).question for other in others] + rng.sample(science, 1 + len(own) // 60)
        yield name, source, own + [Example(question, None, kind="wrong graph") for question in foreign]


def _about_what_it_lacks(own: list[Example], everyone: dict[str, list[Example]], rng: random.Random) -> list[Example]:
    """Some of a database's questions, with another's column in place of one of its own."""
    used = " ".join(each.question for each in own).lower()
    asked = (each for other in everyone.values() for each in other)
    columns = {name.lower() for each in asked for name in each.hints.relations if f" {name.lower()} " in each.question}
    foreign = sorted(name for name in columns if len(name) > 3 and name not in used)
    found = []
    for example in own[::4]:
        named = [name.lower() for name in example.hints.relations if len(name) > 3 and name.lower() != "name"]
        for name in [name for name in named if f" {name} " in example.question][:1]:
            found.append(Example(example.question.replace(name, rng.choice(foreign)), None, kind="missing relation"))
    return found


def _frame(triples: Sequence[tuple[str, str, str]]) -> pd.DataFrame:
    return pd.DataFrame(triples, columns=["head", "relation", "tail"])


def _composed(row: dict[str, Any]) -> Example:
    chain = row["chains"][0]
    names = sorted({name for fact in chain for name in fact[::2] if name.lower() in row["question"].lower()})
    roles = {"yes or no": [(Role.WHETHER,)], "same": [(Role.ASK_BACK,)]}.get(row["kind"], [])
    hints = Hints([fact[1] for fact in chain], names, roles)
    return Example(row["question"], [True] if row["kind"] == "yes or no" else row["answers"], hints)


def cases_for(name: str, source: Any, examples: Sequence[Example], parser_for: Any) -> list[Case]:
    parser = parser_for(source)
    parser.learn_words([each.question for each in examples])
    cases = [Case(name, parser, each, parser.prepare(each.question)) for each in examples]
    return [each for each in cases if len(each.prepared.question.tokens) <= MOST_TOKENS]


def is_right(case: Case, candidate: Candidate) -> bool:
    gold = case.example.answers
    result = candidate.result
    if (
        gold is None
        or result is None
        or (isinstance(result, np.ndarray) and not len(gold) * 0.8 <= len(result) <= 30 * len(gold))
    ):
        return False
    return comparable(answers_of(result, case.parser.graph)) == comparable(gold)


def searched(case: Case, model: Model | None) -> Found:
    """With no model, the hints lead."""
    if model is None and case.example.answers is None:
        return Found({}, [])
    hinted = hinted_scores(case.prepared, case.parser, case.example.hints)
    scores = case.parser.scores(case.prepared, model)[0] if model else hinted
    found = Found({}, [])
    for candidate in case.parser.search(case.prepared, scores, Beam(12, 30, 50_000) if model else Beam(24, 80, 50_000)):
        if not is_right(case, candidate):
            found.wrong.append(candidate.moves)
        elif (score := score_of(candidate.moves, hinted)) > -_MOST_MISSED - 0.2 * len(candidate.moves):
            found.right[candidate.moves] = score
    return found


_shared: list[Any] = []  # What forked workers read.


def _search_shared(at: int) -> Found:
    torch.set_num_threads(1)
    return searched(_shared[0][at], _shared[1])


def search_all(cases: Sequence[Case], model: Model | None) -> list[Found]:
    _shared[:] = cases, model
    with multiprocessing.get_context("fork").Pool() as pool:
        return pool.map(_search_shared, range(len(cases)), 50)


def _choice(case: Case, found: Found) -> Choice:
    best = max(found.right.values(), default=0)
    right = [moves for moves, score in found.right.items() if score > best - _AS_GOOD]
    # One whose query was not found may be beyond the algebra, or only have been missed.
    weight = 0.3 if case.example.answers is not None and not right else 1.0
    return choice_of(case.prepared, right, found.wrong, weight)


def common_words(cases: Sequence[Case]) -> list[str]:
    """Not those that mostly name a relation or a type, whose meaning must come from the graph at hand."""
    graphs = defaultdict(set)
    nearness = defaultdict(list)
    for case in (case for case in cases if case.example.kind not in ("wrong graph", "missing relation")):
        features = case.prepared.features
        best = np.max([features.nearness(element) for element in range(case.prepared.chosen.first_mention)], axis=0)
        names = {at for each in case.prepared.question.mentions if each.is_proper for at in each.tokens}
        for at, (word, near) in enumerate(zip(features.words, best, strict=True)):
            if at in names or (case.example.answers is None and "/" in case.graph):
                continue
            graphs[word].add(case.graph.partition("/")[0])
            nearness[word].append(near > 0.75)
    least = {word: _GRAPHS_OF_A_WORD * (4 if np.mean(own) > 0.35 else 1) for word, own in nearness.items()}
    return sorted(word for word, own in graphs.items() if len(own) >= least[word] and not word[0].isdecimal())


def fit_ranker(cases: Sequence[Case]) -> Iterator[Model]:
    """After each round. The model steers the search for the queries that it is trained on, so the two take turns."""
    torch.manual_seed(0)
    model = Model(common_words(cases))
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    known = [Found({}, []) for _ in cases]
    for turn, rates in enumerate(ROUNDS):
        for old, new in zip(known, search_all(cases, model if turn else None), strict=True):
            old.right.update(new.right)
            old.wrong[:] = list(dict.fromkeys(new.wrong + old.wrong))[:_MOST_WRONG]
        choices = [_choice(case, found) for case, found in zip(cases, known, strict=True) if found.wrong]
        loss = train(model, optimiser, choices, rates)
        reached = np.mean(
            [bool(found.right) for case, found in zip(cases, known, strict=True) if case.example.answers is not None]
        )
        print(f"Round {turn + 1}: loss {loss:.2f}, with a right query for {reached:.3f} of the questions", flush=True)
        yield model


def calibration_for(model: Model, cases: Sequence[Case]) -> list[float]:
    """By the likelihood of whether each best answer is right."""
    rows = []
    labels = []
    for case in cases:
        parsed = case.parser.parsed(case.prepared, model, Beam(), lambda scores: scores)
        if parsed.candidates:
            best, evidence = evidence_for(parsed)
            rows.append(evidence)
            labels.append(is_right(case, best))

    def loss(weights: np.ndarray) -> float:
        chances = confidence_of(np.array(rows), weights).clip(1e-9, 1 - 1e-9)
        return float(-np.log(np.where(labels, chances, 1 - chances)).sum() + _PENALTY * weights @ weights)

    fitted = minimize(loss, np.zeros(len(rows[0])))
    return [round(each, 3) for each in fitted.x.tolist()]


def all_cases(data: Path, folder: Path) -> tuple[list[Case], list[Case]]:
    """Those to train on, and those to calibrate on."""
    encoders: dict[Any, Any] = {}

    def parser_for(source: Any) -> Parser:
        engine = Retriever(source, "bm25").engine
        if not encoders:
            encoders[0] = Retriever(source, "chains").engine.method.vectors.encoder
        return Parser(engine.method.analyser, encoders[0])

    graphs = [cases_for(*each, parser_for) for each in question_sets(data, folder)]
    kept = [case for at, own in enumerate(graphs, 1) if at % _HELD_OUT for case in own]
    return kept, [case for own in graphs[_HELD_OUT - 1 :: _HELD_OUT] for case in own]


def fit_answers(data: Path) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        kept, held_out = all_cases(data, Path(folder))
        *_, model = fit_ranker(kept)
        model.calibration = calibration_for(model, held_out)
    return model
