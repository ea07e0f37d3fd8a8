"""Questions of one to three steps on five graphs, composed from the wordings in chain_domains.yaml."""

import gzip
import json
import random
from collections import defaultdict
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from ruamel.yaml import YAML

Triple = tuple[str, str, str]
Row = dict[str, Any]
Walk = tuple[list[Triple], str]  # Its facts, and where it ends.

DOMAINS = YAML(typ="safe").load(Path(__file__).with_name("chain_domains.yaml"))
MADE_UP = [name for name, domain in DOMAINS.items() if "made" in domain]

_FIRST = "Ada Boris Clara Diego Elena Felix Greta Hugo Ines Jonas Kofi Lena Marco Nadia Omar Paula Ravi Sofia Tomas Uma"
_SYLLABLES = [
    "Al Ber Cas Dor Fen Gal Hol Kar Lom Mer Nor Pel Ros Tal Ven",
    "ano berg dale etti ford ino mann ov sen ton",
]
_SURNAMES = list(map("".join, product(*map(str.split, _SYLLABLES))))
_TRADES = {"company": "Systems Labs Group Holdings Industries", "product": "Pro 300 Mini One XL"}
_MOST_WALKS = 300


def metaqa(data: Path, hops: int, split: str) -> list[Row]:
    with gzip.open(data / f"metaqa/{hops}hop-{split}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def triples_of(name: str, data: Path) -> list[Triple]:
    if name in MADE_UP:
        return _made_up(DOMAINS[name])

    def table(file: str, **options: Any) -> pd.DataFrame:
        return pd.read_csv(data / "published" / file, sep="\t", dtype=str, na_filter=False, quoting=3, **options)

    if name == "hetionet":
        edges, names = table("hetionet/edges.sif.gz").to_numpy(), dict(table("hetionet/nodes.tsv.gz").to_numpy()[:, :2])
        kinds = table("hetionet-metaedges.tsv")[["abbreviation", "metaedge"]].to_numpy()
        verbs = {short: long.replace(">", "-").split(" - ")[1] for short, long in kinds}
        return [(names[head], verbs[relation], names[tail]) for head, relation, tail in edges]
    names = dict(table("fb15k-237/entity2text.txt.gz", header=None).to_numpy())
    edges = pd.concat(table(f"fb15k-237/{split}.tsv.gz", header=None) for split in ("dev", "test")).to_numpy()
    return [(names[head], relation, names[tail]) for head, relation, tail in edges if names[head] != names[tail]]


class Composer:
    """Each question comes with its `answers`, its `chains`, and its `kind`."""

    def __init__(self, name: str, triples: list[Triple], seed: int = 0) -> None:
        self._domain, self._rng = DOMAINS[name], random.Random(seed)
        self._steps = {
            step: {kind: wordings.split("|") for kind, wordings in own.items()}
            for step, own in self._domain["steps"].items()
        }
        self._from: dict[str, dict[str, list[tuple[Triple, str]]]] = defaultdict(lambda: defaultdict(list))
        for head, relation, tail in dict.fromkeys(triples):
            self._from[relation][head].append(((head, relation, tail), tail))
            self._from[f"<{relation}"][tail].append(((head, relation, tail), head))

    def questions(self, count: int) -> list[Row]:
        kinds = {
            "1 step": lambda: self._path(1),
            "2 steps": lambda: self._path(2),
            "3 steps": lambda: self._path(3),
            "same": self._same,
            "yes or no": self._yes_or_no,
            "hypothesis": lambda: self._path(self._rng.choice((1, 2)), with_hypothesis=True),
        } | ({"conditions": self._conditions} if "subjects" in self._domain else {})
        turns, rows = [*kinds, "2 steps", "1 step"], []
        while len(rows) < count:
            kind = turns[len(rows) % len(turns)]
            if row := kinds[kind]():
                if self._rng.random() < self._domain["lower_case"]:
                    row["question"] = row["question"].lower().replace("'s", " 's") + " ?"
                else:
                    row["question"] = row["question"][0].upper() + row["question"][1:] + "?"
                rows.append(row | {"kind": kind})
        return rows

    def _path(self, length: int, with_hypothesis: bool = False) -> Row | None:
        choose, step = self._rng.choice, self._rng.choice(list(self._steps))
        text = choose(list(self._from[step]))
        walks: list[Walk] = [([], text)]
        for left in reversed(range(length)):
            if not (walks := self._follow(walks, step)) or not (wordings := self._wordings(step, text, not left)):
                return None
            text = choose(wordings)
            step = choose([each for each in self._steps if self._from[each].get(walks[0][1])] or [step])
        if with_hypothesis:
            answer = choose(walks)[1]
            return _row(text, [walk for walk in walks if walk[1] == answer]) | {"hypothesis": answer}
        return _row(text, walks)

    def _same(self) -> Row | None:
        step = self._rng.choice([step for step, own in self._steps.items() if "nouns" in own])
        start, noun = self._rng.choice(list(self._from[step])), self._rng.choice(self._steps[step]["nouns"])
        walks = self._follow(self._follow([([], start)], step), _reverse(step))
        wording = self._rng.choice(["who has the same {} as {}", "which others share their {} with {}"])
        return _row(wording.format(noun, start), walks) if walks else None

    def _yes_or_no(self) -> Row | None:
        step = self._rng.choice([step for step, own in self._steps.items() if "nouns" in own])
        start, noun = self._rng.choice(list(self._from[step])), self._rng.choice(self._steps[step]["nouns"])
        if not (walks := self._follow([([], start)], step)):
            return None
        walk, wording = self._rng.choice(walks), self._rng.choice(["is {0} the {1} of {2}", "is the {1} of {2} {0}"])
        return _row(wording.format(walk[1], noun, start), [walk])

    def _conditions(self) -> Row | None:
        steps = self._rng.sample([step for step, own in self._steps.items() if "that" in own], 2)
        if not (
            subjects := [
                each for each, found in self._from[steps[0]].items() if found and self._from[steps[1]].get(each)
            ]
        ):
            return None
        subject = self._rng.choice(subjects)
        values = [self._rng.choice(self._from[step][subject])[1] for step in steps]
        meetings = product(*(self._from[_reverse(step)][value] for step, value in zip(steps, values, strict=True)))
        walks = [([first, second], end) for (first, end), (second, other) in meetings if end == other]
        said = [
            self._rng.choice(self._steps[step]["that"]).format(value) for step, value in zip(steps, values, strict=True)
        ]
        wording = self._rng.choice(["which {} {} and {}", "name a {} who {} and {}"])
        return _row(wording.format(self._rng.choice(self._domain["subjects"].split("|")), *said), walks)

    def _follow(self, walks: list[Walk], step: str) -> list[Walk]:
        found = [
            ([*facts, fact], end)
            for facts, at in walks
            for fact, end in self._from[step].get(at, ())
            if fact not in facts
        ]
        return found if len(found) <= _MOST_WALKS else []

    def _wordings(self, step: str, inner: str, is_last: bool) -> list[str]:
        """A possessive follows only a name or another possessive, where it cannot be misread."""
        own, is_plain = self._steps[step], not inner.startswith(("the ", "a ", "those "))
        forms = ["the {noun} of {inner}", "{inner}'s {noun}"][: 1 + is_plain]
        nouns = [form.format(noun=noun, inner=inner) for noun in own.get("nouns", ()) for form in forms]
        phrases = self._rng.sample(nouns, min(len(nouns), 3)) + [each.format(inner) for each in own.get("phrases", ())]
        if not is_last:
            return phrases
        asked = [self._rng.choice(["what is ", "what is ", "tell me ", ""]) + phrase for phrase in phrases[:2]]
        return asked + [each.format(inner) for each in own.get("asks", ())]


def _row(question: str, walks: list[Walk]) -> Row:
    return {"question": question, "answers": sorted({end for _, end in walks}), "chains": [facts for facts, _ in walks]}


def _reverse(step: str) -> str:
    return step[1:] if step.startswith("<") else f"<{step}"


def made_up_people(rng: random.Random) -> list[str]:
    return rng.sample([f"{first} {last}" for first in _FIRST.split() for last in _SURNAMES], 1000)


def _made_up(domain: dict[str, Any]) -> list[Triple]:
    rng = random.Random(0)
    people = made_up_people(rng)

    def names(kind: str, given: int | str) -> list[str]:
        if isinstance(given, str):
            return given.split("|")
        if kind in _TRADES:
            return rng.sample([f"{name} {trade}" for name in _SURNAMES for trade in _TRADES[kind].split()], given)
        return [people.pop() for _ in range(given)]

    kinds, triples = {kind: names(kind, given) for kind, given in domain["kinds"].items()}, []
    for relation, (heads, tails, mean) in domain["made"].items():
        for head in kinds[heads]:
            drawn = rng.sample(kinds[tails], int(mean) + (rng.random() < mean % 1))
            triples += [(head, relation, tail) for tail in drawn if tail != head]
    mirrors = domain.get("mirrors", {})
    return triples + [(t, mirrors[r], h) for h, r, t in triples if r in mirrors and rng.random() < 0.7]
