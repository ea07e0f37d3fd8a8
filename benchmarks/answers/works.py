"""Questions on the graphs of works.yaml. They have what a database's users seldom ask: paths, yes or no, and slips."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML

from benchmarks.answers.examples import Example
from benchmarks.answers.hints import Hints
from benchmarks.chain_questions import Triple, made_up_people
from kgnli.retrieval.answers.roles import Role

WORKS = YAML(typ="safe").load(Path(__file__).with_name("works.yaml"))

_TITLE_WORDS = (
    "The Last|A Quiet|Red|Winter|Little|The Second|Who Took the|Paper|Before the|Broken|No|Golden|My|Two",
    "Harbour|Garden|Year|Machine|Letter|Crossing|Orchard|Signal|Name|Island|Story|Kingdom|Night|Type|Maker|Road",
)
_ONE_WORD_TITLES = "Play|Home|Work|Time|People|Together|Other|Show|Kind|Person|Made|Same|Share|Open|List|Many"
_BY_AGENT = (
    "{things} {done} by {x}|{things} that {x} {did}|{things} {x} {did}|{x} {done} {things}|{things} that were {done} "
    "by {x}"
)
_BY_SIBLING = (
    "{things} that share {agents} with {x}|{things} whose {agent} also {did} {x}|{things} {done} by the {agent} of {x}|"
    "{things} {done} by {x} {agents}|{things} that have the same {agent} as {x}|{things} {done} by the {x} {agent}|"
    "{things} that share the same {agent} with the {thing} {x}|{things} whose {agents} also {did} the {thing} {x}"
)
_FOR_WORKS = (
    "which {things} were {done} by {x}|what {things} has {x} {done}|{x} {did} which {things}|what was {done} by {x}|"
    "{x} is the {agent} of which {things}|what {things} was {x} the {agent} of|name a {thing} {done} by {x}|"
    "{x} {did} what|give me the {things} that {x} {did}|what did {x} {do}|what {things} did {x} {do}|what does {x} "
    "{do}"
)
_FOR_SIBLINGS = (
    "which {things} share the same {agent} with {x}|the {agent} of {x} also {did} which {things}|"
    "which other {things} were {done} by the {agent} of {x}|what are the {things} that have the same {agent} as {x}|"
    "the {agent} of {x} is also the {agent} of which {things}|what else did the {agent} of {x} {do}|"
    "{x} has the same {agent} as which {things}"
)
_FOR_AGENTS = (
    "who {did} {x}|who is the {agent} of {x}|who are the {agents} of {x}|{x} were {done} by whom|"
    "by whom was {x} {done}|which person {did} {x}|who was {x} {done} by|which {agent} {did} {x}|"
    "who was the {agent} on {x}|name the {agents} for {x}|what is the name of the {agent} of {x}"
)
_FOR_PARTNERS = (
    "who {did} {things} together with {x}|who co-{did} {things} with {x}|who are the co-{agents} of {x}|"
    "which people {did} the same {thing} as {x}|{x} co-{did} with whom|"
    "who {did} the same {things} with {x}"
)
_FOR_ATTRIBUTES = (
    "what is the {noun} of {x}|what are the {nouns} of {x}|what {nouns} do {x} have|which {nouns} are {x} in|"
    "what was the {noun} for {x}|tell me the {noun} of {x}|what {nouns} are {x}"
)
_BY_ATTRIBUTE = (
    "{things} with the {noun} {x}|{things} whose {noun} is {x}|{x} {things}|{things} that have {x} as {noun}"
)
_FOR_ATTRIBUTED = "which {things} are about {x}|what {things} deal with {x}|which {things} have to do with {x}"
_UNSTATED = (
    "weight|price|colour|address|height|salary|capacity|revenue|width|temperature|nickname|religion|speed|motto|cost|"
    "diet|insurer|landlord|barcode|deadline|profit|postcode|mascot|voltage"
)
_UNDONE = "insured|stole|married|banned|delivered|cleaned|sued|rented|hid|audited"
_FOR_UNSTATED = "who {did} {x}|what was the {noun} of {x}|what {noun} does {x} have"
_BY_YEAR = {
    Role.MORE: "after {}|later than {}",
    Role.LESS: "before {}|earlier than {}",
    Role.AT_LEAST: "since {}|in {} or later",
    Role.EQUAL: "from {}|of {}",
}


class Phrase(NamedTuple):
    text: str
    works: set[str]
    hints: Hints


class Works:
    """In the second variant, one relation is asked about and is not in the graph. Some have types, and some tags."""

    def __init__(self, name: str, variant: int) -> None:
        self._domain = WORKS[name]
        self._rng = rng = random.Random(f"{name}{variant}")
        titles = [" ".join(each) for each in product(*(own.split("|") for own in _TITLE_WORDS))]
        self._works = rng.sample(titles, 150) + rng.sample(_ONE_WORD_TITLES.split("|"), 10)
        self._unknown = [title for title in titles if title not in self._works]
        people = made_up_people(rng)
        self._strangers = people[-100:]
        self._missing = (
            rng.choice([*self._domain["agents"], *list(self._domain["attributes"])[1:]]) if variant else None
        )
        self._extra = ("types", "tags", "tags", "")[(list(WORKS).index(name) + variant) % 4]
        self._of_work: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for at, relation in enumerate(self._domain["agents"]):
            for work in self._works:
                self._of_work[relation][work].update(
                    rng.sample(people[50 * at : 50 * at + 90], rng.choice((0, 1, 1, 1, 2, 3)))
                )
        for relation, described in self._domain["attributes"].items():
            values = described.split("; ")[1]
            listed = list(map(str, range(1950, 2020))) if values == "years" else values.split("|")
            for work in self._works:
                self._of_work[relation][work].update(
                    rng.sample(listed, 1 if values == "years" else rng.choice((0, 1, 1, 2)))
                )

    def triples(self) -> list[Triple]:
        things = self._domain["things"].split("|")
        people = sorted({each for relation in self._domain["agents"] for each in self._ends(relation, self._works)})
        if self._extra == "types":
            return [
                *self._facts(),
                *((work, "type", things[0]) for work in self._works),
                *((each, "type", "person") for each in people),
            ]
        # Anything may be a tag, so a question's ordinary words seem to name things.
        roles = [each.split("; ")[0].split("|")[0] for each in self._domain["agents"].values()]
        tags = [
            *things,
            *map(_plural, things + roles),
            *roles,
            *people[::9],
            "year",
            "name",
            "words",
            "together",
            "kind",
        ]
        return self._facts() + [(work, "shelf_mark", self._rng.choice(tags)) for work in self._works * 2 if self._extra]

    def _facts(self) -> list[Triple]:
        stated = [
            (work, relation, end)
            for relation, own in self._of_work.items()
            for work, ends in own.items()
            for end in sorted(ends)
        ]
        return [
            (end, relation[1:], work) if relation[0] == "<" else (work, relation, end)
            for work, relation, end in stated
            if relation != self._missing
        ]

    def examples(self, count: int) -> list[Example]:
        kinds: list[Callable[[], Example]] = [self._agents, self._attribute] * 4 + [self._works_of] * 2
        kinds += [
            self._siblings,
            self._partners,
            self._count,
            self._whether,
            self._whether,
            self._joined,
            self._by_year,
            self._by_year,
            self._narrowed,
            self._attributed,
            self._unstated,
            self._unstated,
        ]
        found: list[Example] = []
        while len(found) < count:
            example = self._rng.choice(kinds)()
            if example.answers != [] or self._rng.random() < 0.12:
                found.append(self._as_typed(example))
        return found

    def _as_typed(self, example: Example) -> Example:
        rng = self._rng
        text = example.question
        name = str(example.hints.values[0])
        chance = rng.random() if " " in name and name[0].isupper() else 1
        if chance < 0.08:
            other = rng.choice(self._unknown if name in self._works else self._strangers)
            text = text.replace(name, other)
        elif chance < 0.14 and len(name) > 10:
            at = rng.randrange(len(name) - 4, len(name) - 1)
            text = text.replace(name, name[:at] + name[at + 1 :])
        elif chance < 0.2 and name not in self._works:
            surname = name.split()[1]
            people = {
                each for relation in self._domain["agents"] for own in self._of_work[relation].values() for each in own
            }
            text = text.replace(name, surname) if sum(each.endswith(surname) for each in people) == 1 else text
        text = rng.choice(
            (text, text, text.lower(), text[0].upper() + text[1:] + "?", text[0].upper() + text[1:] + "?")
        )
        is_unknown = chance < 0.08 or self._missing in example.hints.relations
        return example._replace(question=text, answers=None if is_unknown else example.answers)

    def _worded(self, wordings: str, relation: str, name: str) -> str:
        choose = self._rng.choice
        thing = choose(self._domain["things"].split("|"))
        described = (self._domain["agents"] | self._domain["attributes"])[relation].split("; ")
        noun = choose(described[0].split("|"))
        did = choose(described[1].split("|"))
        base = re.sub(r"(?<=[^aeiou][aeiou][cgklmnrstvz])ed\b", "e", did) if self._rng.random() < 0.7 else did
        forms = {
            "agent": noun,
            "noun": noun,
            "did": did,
            "do": re.sub(r"ed\b", "", base),
            "done": choose(described[-1].split("|")),
        }
        plurals = {"things": _plural(thing), "agents": _plural(noun), "nouns": _plural(noun)}
        return choose(wordings.split("|")).format(x=name, thing=thing, **forms, **plurals)

    def _ends(self, relation: str, works: Iterable[str]) -> set[str]:
        return {end for work in works for end in self._of_work[relation][work]}

    def _having(self, relation: str, ends: set[str]) -> set[str]:
        return {work for work, own in self._of_work[relation].items() if own & ends}

    def _relation(self, group: str = "agents") -> str:
        return str(self._rng.choice(list(self._domain[group])))

    def _end(self, relation: str) -> str:
        """Now and then, one who has another role."""
        is_other = relation in self._domain["agents"] and self._rng.random() < 0.15
        return self._rng.choice(sorted(self._ends(self._relation() if is_other else relation, self._works)))

    def _by_end(self, wordings: str, relation: str) -> Phrase:
        end = self._end(relation)
        return Phrase(self._worded(wordings, relation, end), self._having(relation, {end}), Hints([relation], [end]))

    def _by_sibling(self, wordings: str) -> Phrase:
        relation = self._relation()
        work = self._rng.choice(self._works)
        others = self._having(relation, self._ends(relation, [work])) - {work}
        hints = Hints([relation], [work], [(Role.BACK, Role.ASK_BACK)])
        return Phrase(self._worded(wordings, relation, work), others, hints)

    def _phrase(self) -> Phrase:
        chance = self._rng.random()
        if chance < 0.35:
            work = self._rng.choice(self._works)
            return Phrase(self._worded("{x}|{x}|the {thing} {x}", self._relation(), work), {work}, Hints([], [work]))
        phrase = self._by_end(_BY_AGENT, self._relation()) if chance < 0.62 else self._by_sibling(_BY_SIBLING)
        return phrase._replace(text=self._rng.choice(("the ", "the ", "")) + phrase.text)

    def _asked(self, wordings: str, relation: str) -> Example:
        text, works, hints = self._phrase()
        hints = hints._replace(relations=[*hints.relations, relation])
        return Example(self._worded(wordings, relation, text), [*self._ends(relation, works)], hints)

    def _agents(self) -> Example:
        return self._asked(_FOR_AGENTS, self._relation())

    def _attribute(self) -> Example:
        relation = self._relation("attributes")
        own = self._domain["attributes"][relation].split("; ")[2].replace("{}", "{x}")
        return self._asked(self._rng.choice((own, _FOR_ATTRIBUTES)), relation)

    def _works_of(self) -> Example:
        return _listed(self._by_end(_FOR_WORKS, self._relation()))

    def _siblings(self) -> Example:
        return _listed(self._by_sibling(_FOR_SIBLINGS))

    def _attributed(self) -> Example:
        relation = self._rng.choice(list(self._domain["attributes"])[1:])
        if self._end(relation).islower() and self._rng.random() < 0.7:
            return _listed(self._by_end(_FOR_ATTRIBUTED, relation))
        phrase = self._by_end(_BY_ATTRIBUTE, relation)
        return _listed(phrase._replace(text=self._rng.choice(("list the ", "what are the ", "")) + phrase.text))

    def _unstated(self) -> Example:
        """About a relation that none of these graphs has."""
        text, _, hints = self._phrase()
        name = self._rng.choice((text, self._end(self._relation())))
        noun = self._rng.choice(_UNSTATED.split("|"))
        wording = self._rng.choice(_FOR_ATTRIBUTES.split("|") + _FOR_UNSTATED.split("|"))
        question = wording.format(x=name, noun=noun, nouns=_plural(noun), did=self._rng.choice(_UNDONE.split("|")))
        return Example(question, None, hints)

    def _partners(self) -> Example:
        relation = self._relation()
        text, works, hints = self._by_end(_FOR_PARTNERS, relation)
        partners = self._ends(relation, works) - {hints.values[0]}
        return Example(text, [*partners], hints._replace(roles=[(Role.ASK_BACK,)]))

    def _count(self) -> Example:
        roles = [(Role.COUNT, Role.COUNT_OF)]
        relation = self._relation()
        if self._rng.random() < 0.3:
            example = self._asked("how many {agents} does {x} have|how many people {did} {x}", relation)
            return Example(
                example.question,
                [len(example.answers or ())],
                example.hints._replace(roles=[*example.hints.roles, *roles]),
            )
        wordings = (
            "how many {things} did {x} {do}|how many {things} were {done} by {x}|count the {things} that {x} {did}"
        )
        text, works, hints = self._by_end(wordings, relation)
        return Example(text, [len(works)], hints._replace(roles=roles))

    def _whether(self) -> Example:
        is_of_agent = self._rng.random() < 0.7
        relation = self._relation() if is_of_agent else self._rng.choice(list(self._domain["attributes"])[1:])
        wordings = (
            "was @ {done} by {x}|did {x} {do} @|is {x} the {agent} of @|has {x} {done} @|is it true that {x} {did} @"
        )
        others = "is the {noun} of @ {x}|does @ have the {noun} {x}|is @ a {x} {thing}"
        text, works, hints = self._by_end(wordings if is_of_agent else others, relation)
        work = self._rng.choice(sorted(works) if works and self._rng.random() < 0.5 else self._works)
        return Example(
            text.replace("@", work), [work in works], Hints([relation], [*hints.values, work], [(Role.WHETHER,)])
        )

    def _joined(self) -> Example:
        work = self._rng.choice(
            [each for each in self._works if all(self._of_work[one][each] for one in self._domain["agents"])]
        )
        relations = [self._relation(), self._relation()]
        ends = [self._rng.choice(sorted(self._of_work[each][work])) for each in relations]
        one, other = (self._having(relation, {end}) for relation, end in zip(relations, ends, strict=True))
        first = self._worded("which {things} were {done} by {x}|what {things} did {x} {do}", relations[0], ends[0])
        second = self._worded("{done} by {x}|were {done} by {x}", relations[1], ends[1])
        word, works, roles = self._rng.choice(
            [("and", one & other, []), ("or", one | other, [(Role.OR,)]), ("but not", one - other, [(Role.NOT,)])]
        )
        return Example(f"{first} {word} {second}", [*works], Hints(relations, ends, roles))

    def _narrowed(self) -> Example:
        made = self._by_end(_BY_AGENT, self._relation())
        relation = self._rng.choice(list(self._domain["attributes"])[1:])
        value = self._rng.choice(sorted(self._ends(relation, made.works)) or [self._end(relation)])
        is_denied = self._rng.random() < 0.6
        wordings = (
            "are not {x}|do not have the {noun} {x}|aren't {x} {things}" if is_denied else "are {x}|have the {noun} {x}"
        )
        works = [work for work in made.works if (value in self._of_work[relation][work]) != is_denied]
        hints = Hints([*made.hints.relations, relation], [*made.hints.values, value], [(Role.NOT,)] * is_denied)
        return Example(f"which {made.text} {self._worded(wordings, relation, value)}", [*works], hints)

    def _by_year(self) -> Example:
        dated = next(iter(self._domain["attributes"]))
        text, works, hints = self._by_end(_BY_AGENT, self._relation())
        years = {work: int(min(self._of_work[dated][work])) for work in works}
        hints = hints._replace(relations=[*hints.relations, dated])
        if self._rng.random() < 0.4:
            word, best, role = self._rng.choice(
                [("latest|newest|most recent|last", max, Role.GREATEST), ("earliest|oldest|first", min, Role.LEAST)]
            )
            chosen = [work for work in works if years[work] == best(years.values())]
            return Example(
                self._rng.choice(
                    ("what is the {0} of the {1}", "which of the {1} is the {0}", "which of the {1} has the {0} year")
                ).format(self._rng.choice(word.split("|")), text),
                [*chosen],
                hints._replace(roles=[(role,)]),
            )
        role = self._rng.choice(list(_BY_YEAR))
        year = self._rng.choice([*years.values(), 1990])
        holds = {Role.MORE: year.__lt__, Role.LESS: year.__gt__, Role.AT_LEAST: year.__le__, Role.EQUAL: year.__eq__}[
            role
        ]
        question = (
            f"{self._rng.choice(('list the', 'which'))} {text} "
            f"{self._rng.choice(('', 'date ', 'are '))}{self._rng.choice(_BY_YEAR[role].split('|')).format(year)}"
        )
        return Example(
            question,
            [work for work in works if holds(years[work])],
            Hints(hints.relations, [*hints.values, year], [(role,)]),
        )


def _listed(phrase: Phrase) -> Example:
    return Example(phrase.text, [*phrase.works], phrase.hints)


def _plural(noun: str) -> str:
    return noun if noun.endswith("s") else re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "es"[not noun.endswith("sh") :]
