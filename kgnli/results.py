"""What a query returns: its facts, the chains among them, and both as text or HTML."""

import html
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from textwrap import shorten
from typing import TYPE_CHECKING, Any, NamedTuple

from kgnli.retrieval.facts import ENDS, Answer, Fact, in_words, is_relevant

if TYPE_CHECKING:
    from kgnli.kg.store import Graph

# Most tokenizers cut text less finely than this: English words, names and numbers alike.
_TOKEN = re.compile(r"[A-Za-z]{1,4}|\S")
_LONGEST_DESCRIPTION = 500
_ANSWERS_IN_CONTEXT = 10


class Passage(NamedTuple):
    """What is ranked as one: a lone fact, or a chain of facts with the name at its `end`."""

    facts: tuple[Fact, ...]
    end: str | None
    score: float | None

    @property
    def text(self) -> str:
        """A line for each fact, with its id to cite."""
        return "\n".join(map(_line, self.facts))


class Facts(list[Fact]):
    """Best first. `note` says why there are none, or what was left out.

    `answers` has every answer to a question, or is None if we cannot tell. It comes with its `confidence`, and with the
    question as it was understood: `reading` in words, and `sparql` as a query.

    `descriptions` has the start of what the KG says of each entity that the text names.
    """

    def __init__(
        self, facts: Iterable[Fact] = (), chains: Sequence[Mapping[str, Any]] = (), note: str | None = None
    ) -> None:
        super().__init__(facts)
        self.note = note
        self.answers: list[Answer] | None = None
        self.confidence: float | None = None
        self.reading: str | None = None
        self.sparql: str | None = None
        self.descriptions = dict[str, str]()
        self.min_relevance = 0.0
        self.passages = [
            Passage(tuple(self[at] for at in places), chain["end"], chain["score"])
            if chain
            else Passage((self[places[0]],), None, self[places[0]].score)
            for places, chain in in_order(len(self), chains)
        ]

    @classmethod
    def from_row(cls, row: Mapping[str, Any], graphs: Sequence["Graph"] = (), min_relevance: float = 0) -> "Facts":
        facts = cls(map(Fact.from_row, row["knowledge"]), row["chains"], row["retrieval_note"])
        facts.min_relevance = min_relevance
        for name in ("answers", "confidence", "reading", "sparql"):
            setattr(facts, name, row.get(name))
        ends = ((fact, span.role) for fact in facts for span in fact.spans if span.whole and span.role in ENDS)
        for kg, concept in dict.fromkeys((fact.kg, getattr(fact, role or "")) for fact, role in ends):
            for entity in (entity for graph in graphs if graph.name == kg for entity in graph.entities(concept)):
                if entity.description:
                    facts.descriptions.setdefault(entity.name, shorten(entity.description, _LONGEST_DESCRIPTION))
        return facts

    @property
    def chains(self) -> list[Passage]:
        """Best first."""
        return sorted((each for each in self.passages if each.end is not None), key=lambda each: -(each.score or 0))

    @property
    def relevant(self) -> list[Passage]:
        """The passages that may reach a prompt. A fact that does not bear on the question misleads a model."""
        return [
            each
            for each in self.passages
            if all(is_relevant(fact.relevance, self.min_relevance) for fact in each.facts)
        ]

    def context(self, max_tokens: int | None = None, count_tokens: Callable[[str], int] | None = None) -> str:
        """The answer, if any, and each relevant fact once, on a line with its id. No chain is cut.

        Where room is left, an entity's description follows the first fact that names it.
        """

        def fits(lines: Mapping[Fact | None, str]) -> bool:
            if max_tokens is not None and count_tokens:
                return count_tokens("\n".join(lines.values())) <= max_tokens
            return max_tokens is None or sum(map(_estimated_tokens, lines.values())) <= max_tokens

        stated = (self._answer_line(most) for most in (_ANSWERS_IN_CONTEXT, 3, 1) if self.answers is not None)
        lines: dict[Fact | None, str] = next(({None: line} for line in stated if fits({None: line})), {})
        for passage in self.relevant:
            listed = set(lines.values())
            longer = lines | {fact: line for fact in passage.facts if (line := _line(fact)) not in listed}
            if not fits(longer):
                break
            lines = longer
        for name, description in self.descriptions.items():
            first = next((fact for fact in lines if fact and name in (fact.head_name, fact.tail_name)), None)
            if first and fits(longer := lines | {first: f"{lines[first]} ({name}: {description})"}):
                lines = longer
        return "\n".join(lines.values())

    def _answer_line(self, most: int) -> str:
        return f"Answer: {in_words(self.answers or (), most)}. Read as: {' '.join((self.reading or '').split())}."

    def _repr_html_(self) -> str:
        ends = {id(chain.facts[-1]): chain.end for chain in reversed(self.chains)}
        columns: dict[str, list[str | None]] = {
            "fact": [fact.sentence for fact in self],
            "leads to": [ends.get(id(fact)) for fact in self],
            "relevance": [None if fact.relevance is None else f"{fact.relevance:.2f}" for fact in self],
            "score": [None if fact.score is None else f"{fact.score:.3f}" for fact in self],
            "kg": [fact.kg for fact in self],
            "fact_id": [fact.fact_id for fact in self],
            "why": [fact.reason for fact in self],
        }
        shown = {name: cells for name, cells in columns.items() if any(cells)}
        rows = [_row("th", ["", *shown])]
        rows += (_row("td", [str(at), *cells]) for at, cells in enumerate(zip(*shown.values(), strict=True)))
        table = f"<table>{''.join(rows)}</table>" if self else "<p>No facts were found.</p>"
        note = f"<p>{html.escape(self.note)}</p>" if self.note else ""
        answer = "" if self.answers is None else f"<p><b>{html.escape(self._answer_line(len(self.answers)))}</b></p>"
        # The classes keep a notebook from typesetting what lies between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{answer}{table}{note}</div>'


def in_order(count: int, chains: Sequence[Mapping[str, Any]]) -> list[tuple[Sequence[int], Mapping[str, Any] | None]]:
    """A row's chains and the facts that are in none, as positions, in the order in which the facts are listed."""
    chained = {at for chain in chains for at in chain["facts"]}
    found: list[tuple[Sequence[int], Mapping[str, Any] | None]] = [(chain["facts"], chain) for chain in chains]
    found += (([at], None) for at in range(count) if at not in chained)
    return sorted(found, key=lambda each: max(each[0]))


def _line(fact: Fact) -> str:
    return f"[{fact.fact_id}] {' '.join(fact.sentence.split())}"


@lru_cache(maxsize=4096)
def _estimated_tokens(line: str) -> int:
    """On the high side. An id's characters may each be a token, as may the bytes of a letter outside ASCII."""
    cited, _, rest = line.partition(" ")
    return len(cited) + 1 + len(_TOKEN.findall(rest)) + len(rest.encode()) - len(rest)


def _row(tag: str, cells: Iterable[str | None]) -> str:
    inner = "".join(f'<{tag} style="text-align: left">{html.escape(cell or "")}</{tag}>' for cell in cells)
    return f"<tr>{inner}</tr>"
