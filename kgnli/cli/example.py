"""Printing a text with its answer, its chains and its facts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from rich.text import Text

from kgnli.cli.output import print_table, printable, say
from kgnli.retrieval.augmented.verdicts import with_typed_answers
from kgnli.retrieval.facts import ENDS, SIDES, in_words, is_undirected

_EDGES_SHOWN = 20
_PATHS_SHOWN = 8
_ANSWERS_SHOWN = 200


def print_example(example: Mapping[str, Any]) -> None:
    """A pair with its facts. Each word that a fact answers to is followed by that fact's number."""
    is_graph = "premise_linked" in example
    facts = example["knowledge"][: _EDGES_SHOWN if is_graph else None]
    rows: list[tuple[object, object]] = [(side, _marked(example[side], side, facts)) for side in SIDES if example[side]]
    rows += [(name, example[name]) for name in ("label", "prediction") if example.get(name)]
    print_table(("", ""), ((Text(str(name), "bold"), text) for name, text in rows))
    say()
    note = example.get("retrieval_note")
    is_question = example.get("confidence") is not None
    if is_question:
        _print_answer(with_typed_answers(example))
    if is_graph:
        _print_graph(example)
    _print_chains(facts, example.get("chains", ()))
    print_facts(facts)
    if note and not is_question:
        say(note)
    more = len(example["knowledge"]) - len(facts)
    if more:
        say(f"And {more:,} more edges, which --json lists.")


def _print_answer(example: Mapping[str, Any]) -> None:
    if example["answers"] is not None:
        answer = Text(printable(in_words(example["answers"], _ANSWERS_SHOWN)), "bold")
        rows = [("answer", answer), ("read as", example["reading"]), ("confidence", f"{example['confidence']:.2f}")]
        print_table(("", ""), ((Text(name, "bold"), cell) for name, cell in rows))
    if example["retrieval_note"]:
        say(example["retrieval_note"])
    if len(example["answers"] or ()) > _ANSWERS_SHOWN:
        say("--json lists them all.")
    say()


def _print_chains(facts: Sequence[Mapping[str, Any]], chains: Sequence[Mapping[str, Any]]) -> None:
    """Those that say more than the table of facts does: of several steps, or in answer to a question."""
    shown = [each for each in chains if len(each["facts"]) > 1 or facts[each["facts"][0]]["relevance"] is not None]
    rows = [
        (
            Text(printable(each["end"]), "bold"),
            _walk([facts[at] for at in each["facts"]]),
            ",".join(str(at + 1) for at in each["facts"]),
        )
        for each in shown[:_PATHS_SHOWN]
    ]
    if rows:
        print_table(("leads to", "chain", "facts"), rows)
        say(f"And {len(shown) - len(rows)} more chains, which --json lists." if len(shown) > len(rows) else "")


def _walk(facts: Sequence[Mapping[str, Any]]) -> str:
    """`Jaws -directed_by-> Steven Spielberg <-directed_by- Duel`, from the end that the text names."""
    named = next((span["role"] for span in facts[0]["spans"] if span["whole"]), "head")
    shared = {facts[min(1, len(facts) - 1)][end] for end in ENDS}
    start = (
        named if named in ENDS and facts[0][ENDS[named == "head"]] in shared else ENDS[facts[0]["tail"] not in shared]
    )
    text = facts[0][f"{start}_name"]
    reached = facts[0][start]
    for fact in facts:
        end = "tail" if fact["head"] == reached else "head"
        if is_undirected(fact):
            text += f" -{fact['relation']}- "
        else:
            text += f" -{fact['relation']}-> " if end == "tail" else f" <-{fact['relation']}- "
        text = text + fact[f"{end}_name"]
        reached = fact[end]
    return str(text)


def _print_graph(example: Mapping[str, Any]) -> None:
    from kgnli.inspection.graph import linked_concepts, paths_between

    rows = []
    for side in (side for side in SIDES if example[side]):
        added = len(example[f"{side}_concepts"]) - example[f"{side}_linked"]
        linked = ", ".join(linked_concepts(example, side)) or "none"
        rows.append((f"{side}'s concepts", linked + f" (and {added:,} added)" * bool(added)))
    paths = ["; ".join(fact["sentence"] for fact in path) for path in paths_between(example)]
    if len(paths) > _PATHS_SHOWN:
        paths[_PATHS_SHOWN:] = [f"and {len(paths) - _PATHS_SHOWN:,} more"]
    rows += zip_longest(["between the sides"], paths or ["no path in these graphs"], fillvalue="")
    print_table(("", ""), ((Text(name, "bold"), text) for name, text in rows))
    say()


def print_facts(facts: Sequence[Mapping[str, Any]], more: Mapping[str, list[object]] | None = None) -> None:
    if not facts:
        say("No facts were found.")
        return
    columns: dict[str, list[object]] = {
        "#": [Text(str(number), "cyan") for number in range(1, len(facts) + 1)],
        **(more or {}),
        "fact": [fact["sentence"] for fact in facts],
        "score": ["" if fact["score"] is None else f"{fact['score']:.3f}" for fact in facts],
        "relevance": ["" if fact.get("relevance") is None else f"{fact['relevance']:.2f}" for fact in facts],
        "kg": [fact["kg"] for fact in facts],
        "why": [fact["reason"] for fact in facts],
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    print_table(list(columns), zip(*columns.values(), strict=True), right=("#", "score", "relevance"))


def _marked(text: str, side: str, facts: Sequence[Mapping[str, Any]]) -> Text:
    numbers, starts = defaultdict(list), dict[int, int]()  # By the offset at which the words end.
    for number, fact in enumerate(facts, 1):
        for span in (span for span in fact["spans"] if span["side"] == side):
            numbers[span["end"]].append(str(number))
            starts[span["end"]] = min(span["start"], starts.get(span["end"], span["start"]))
    text = printable(text)
    marked = Text()
    done = 0
    for end, users in sorted(numbers.items()):
        marked.append(text[done : max(starts[end], done)])
        marked.append(text[max(starts[end], done) : end], "bold underline")
        marked.append(f"[{','.join(dict.fromkeys(users))}]", "cyan")
        done = end
    return marked.append(text[done:])
