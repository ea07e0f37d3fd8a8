"""What a query returns: its facts, the chains among them, and both as text or HTML."""

import html
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from kgnli.retrieval.facts import Fact

# Most tokenizers cut text less finely than this: English words, names and numbers alike.
_TOKEN = re.compile(r"[A-Za-z]{1,4}|\S")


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
    """Best first. `note` says why there are none, or what was left out."""

    def __init__(
        self, facts: Iterable[Fact] = (), chains: Sequence[Mapping[str, Any]] = (), note: str | None = None
    ) -> None:
        super().__init__(facts)
        self.note = note
        self.passages = [
            Passage(tuple(self[at] for at in places), chain["end"], chain["score"])
            if chain
            else Passage((self[places[0]],), None, self[places[0]].score)
            for places, chain in in_order(len(self), chains)
        ]

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Facts":
        return cls(map(Fact.from_row, row["knowledge"]), row["chains"], row["retrieval_note"])

    @property
    def chains(self) -> list[Passage]:
        """Best first."""
        return sorted((each for each in self.passages if each.end is not None), key=lambda each: -(each.score or 0))

    def context(self, max_tokens: int | None = None, count_tokens: Callable[[str], int] | None = None) -> str:
        """Each fact once, on a line with its id. It ends before the first fact or chain that does not fit."""
        lines: dict[str, None] = {}
        estimate = 0
        for passage in self.passages:
            new = {line: fact for fact in passage.facts if (line := _line(fact)) not in lines}
            estimate += sum(map(_estimated_tokens, new.values()))
            if max_tokens is not None:
                tokens = count_tokens("\n".join([*lines, *new])) if count_tokens else estimate
                if tokens > max_tokens:
                    break
            lines |= dict.fromkeys(new)
        return "\n".join(lines)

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
        # The classes keep a notebook from typesetting what lies between two dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{note}</div>'


def in_order(count: int, chains: Sequence[Mapping[str, Any]]) -> list[tuple[Sequence[int], Mapping[str, Any] | None]]:
    """A row's chains and the facts that are in none, as positions, in the order in which the facts are listed."""
    chained = {at for chain in chains for at in chain["facts"]}
    found: list[tuple[Sequence[int], Mapping[str, Any] | None]] = [(chain["facts"], chain) for chain in chains]
    found += (([at], None) for at in range(count) if at not in chained)
    return sorted(found, key=lambda each: max(each[0]))


def _line(fact: Fact) -> str:
    return f"[{fact.fact_id}] {' '.join(fact.sentence.split())}"


def _estimated_tokens(fact: Fact) -> int:
    """On the high side. An id's characters may each be a token, as may the bytes of a letter outside ASCII."""
    bytes_over = len(fact.sentence.encode()) - len(fact.sentence)
    return len(f"[{fact.fact_id}]\n") + len(_TOKEN.findall(fact.sentence)) + bytes_over


def _row(tag: str, cells: Iterable[str | None]) -> str:
    inner = "".join(f'<{tag} style="text-align: left">{html.escape(cell or "")}</{tag}>' for cell in cells)
    return f"<tr>{inner}</tr>"
