"""What the trials of docs/results.md need besides `kgnli trial`.

python -m benchmarks.trials join OUT              # OpenBookQA dev with its gold facts.
python -m benchmarks.trials wording MODEL COUNT   # Ways to word a prompt, on training questions.
"""

import gzip
import json
import os
import sys
from pathlib import Path

import numpy as np
import torch

from kgnli import Retriever
from kgnli.retrieval.inputs import read_pairs
from kgnli.trials.api import retrieving
from kgnli.trials.conditions import RETRIEVED, with_controls
from kgnli.trials.models.choosing import open_model
from kgnli.trials.options import TrialOptions
from kgnli.trials.questions import chosen, questions_in
from kgnli.trials.selection import Shown

DATA = Path(os.environ.get("KGNLI_TEST_DATA", "data"))
_AFTER = "Question: {question}\n{choices}\n\nFacts:\n{facts}\n\nAnswer with the letter only."
_PLAIN = "{facts}\n\n{question}\n{choices}"
# Each has its number of facts, whether the best comes last, and its options.
WORDINGS = {
    "no facts": (0, False, {}),
    "1 fact": (1, False, {}),
    "3 facts": (3, False, {}),
    "10 facts": (10, False, {}),
    "3, best last": (3, True, {}),
    "3, after the question": (3, False, {"prompt": _AFTER}),
    "3, no instruction": (3, False, {"prompt": _PLAIN}),
}


def with_gold(split: str) -> list[dict[str, object]]:
    """The two files hold the same questions in the same order."""
    questions = gzip.decompress((DATA / f"choices/openbookqa-{split}.jsonl.gz").read_bytes()).splitlines()
    gold = (DATA / f"gold/openbookqa/{split}.jsonl").read_bytes().splitlines()
    return [json.loads(one) | {"gold": json.loads(other)["gold"]} for one, other in zip(questions, gold, strict=True)]


def join(output: str) -> None:
    Path(output).write_text("".join(json.dumps(row) + "\n" for row in with_gold("dev")), encoding="utf-8")


def wording(name: str, count: str) -> None:
    """On few questions, the right choice's mean probability tells wordings apart better than accuracy does."""
    options = TrialOptions(model=name, sample=int(count))
    examples = retrieving(read_pairs(with_gold("train")), Retriever(DATA / "gold/openbookqa/facts.txt"))
    asked = chosen(questions_in(examples.rows, options), options, "train")
    cases = [
        case
        for case in with_controls(asked, asked, examples.retrieve, Shown(10, None), 0)
        if case.condition == RETRIEVED
    ]
    right = np.array([each.choices.index(each.answers[0]) for each in asked])
    for title, (k, best_last, own) in WORDINGS.items():
        model = open_model(options.model_copy(update=own), asked[0])
        prompts = (model.prompt(case.question, case.facts[:k][:: -1 if best_last else 1]) for case in cases)
        with torch.inference_mode():
            shares = np.stack([model.likelihoods([prompt])[0].softmax(0) for prompt in prompts])
        accuracy, share = np.mean(shares.argmax(axis=1) == right), shares[np.arange(len(right)), right].mean()
        print(f"{title:24} accuracy {accuracy:.1%}, probability of the right choice {share:.3f}", flush=True)


if __name__ == "__main__":
    {"join": join, "wording": wording}[sys.argv[1]](*sys.argv[2:])
