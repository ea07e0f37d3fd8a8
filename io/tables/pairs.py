"""Which columns of a table hold the texts and the label of a pair."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace

from kgnli.io.errors import InputError
from kgnli.io.flags import bracketed, flag
from kgnli.io.progress import log
from kgnli.io.tables.grid import trimmed
from kgnli.io.tables.layout import Layout, Table, fold
from kgnli.io.tables.questions import is_listed

_FIRSTS = ("sentence1", "sentencea", "text1", "texta", "question1", "1string", "sent1", "s1")
_SECONDS = ("sentence2", "sentenceb", "text2", "textb", "question2", "2string", "sent2", "s2")
_PASSAGES = ("context", "passage", "evidence", "paragraph", "article", "ctx")
_NAMES = {
    "premise": ("premise", *_FIRSTS, "context", "question", "query", "text", "sentence", "questionstem", "stem", "goal",
                "claim", *_PASSAGES),
    "hypothesis": ("hypothesis", *_SECONDS, "hypo", "hyp", "claim", "statement", "sentence", "question", "query"),
    "label": ("goldlabel", "label", "labels", "entailmentjudgment", "entailmentlabel"),
    "id": ("id", "pairid", "uid", "idx", "index"),
    "gold": ("gold",),
    "choices": ("choices", "options", "endings"),
    "answers": ("answerkey", "answers", "answer", "correctanswer", "goldanswers", "goldenanswers"),
}  # fmt: skip
# These hold the label only where no column is named for it, and their cells are no lists or prose.
_OTHER_LABEL_NAMES = ("gold", "isduplicate", "quality", "isparaphrase", "class", "verdict", "judgment", "judgement",
                      "entailment", "relation", "target", "y")  # fmt: skip
_LABEL = re.compile(r"entails|(not[_ ]|non-)?entailment|neutral|contradiction|-|-?\d(\.0)?", re.IGNORECASE)
_VERDICT = re.compile(r"(not[_ ]|non-)?entail\w*|neutral|contradict\w*|yes|no|true|false|supports|refutes", re.I)
_ANNOTATOR = re.compile(r"label\d")


def like_scitail(cells: Sequence[str]) -> tuple[str, ...] | None:
    """Only a label in the third column shows that a first row is data, and in which order."""
    return ("premise", "hypothesis", "label") if len(cells) == 3 and _LABEL.fullmatch(cells[2].strip()) else None


def _like_glue(columns: Sequence[str], cells: list[str]) -> list[str]:
    """GLUE's rows have a cell for each annotator, however many the header names, and then the gold label."""
    if columns[-1] != "gold_label" or (len(cells) == len(columns) and cells[-1]):
        return cells
    first = next((at for at, name in enumerate(columns) if _ANNOTATOR.fullmatch(name)), len(columns))
    labels = trimmed(cells)[first:]
    room = len(columns) - 1 - first
    if len(labels) < 2 or not all(map(_LABEL.fullmatch, labels)) or len(labels) == room == len(cells) - first - 1:
        return cells
    votes = labels[:-1]
    return [*cells[:first], *(votes + [""] * room)[: room - 1], " ".join(votes[room - 1 :]), labels[-1]]


def _passage_first(header: Sequence[str]) -> dict[str, int]:
    """Beside a question or a claim, the passage is the premise."""
    folded = [fold(name) for name in header]
    passages = [folded.index(name) for name in _PASSAGES if name in folded]
    asks = {"question", "query", "claim", "statement"} & set(folded) and not {"premise", *_FIRSTS} & set(folded)
    return {"premise": passages[0]} if passages and asks else {}


PAIRS = Layout(_NAMES, required=("premise",), positional=like_scitail, together=_passage_first, mend=_like_glue)


def with_settled_roles(table: Table) -> Table:
    """Finds a label under another name, and speaks up where a column that looks like a text or a label has no role."""
    sample = table.sample(200)
    roles = dict(table.roles)
    cells = {name: [record[name] for record in sample if record.get(name)] for name in table.columns}
    texts = {name: found for name, found in cells.items() if found and all(isinstance(cell, str) for cell in found)}
    texts = {name: found for name, found in texts.items() if not any(map(is_listed, found))}
    prose = [name for name, found in texts.items() if sum(len(cell.split()) for cell in found) >= 3 * len(found)]
    short = {fold(name): name for name in texts if name not in prose}
    is_question = "choices" in roles or "answers" in roles
    if not {"label", "choices"} & {*roles, *table.given}:
        named = [
            short[name] for name in _OTHER_LABEL_NAMES if name in short and (name == "gold" or "hypothesis" in roles)
        ]
        verdicts = [name for name in short.values() if all(_VERDICT.fullmatch(cell.strip()) for cell in texts[name])]
        classes = [name for name in short.values() if 1 < len(set(texts[name])) <= min(5, len(texts[name]) / 2)]
        found = named or [name for name in verdicts if name == roles.get("answers")]
        if found:
            roles["label"] = found[0]
        elif not is_question and (unused := [name for name in verdicts + classes if name not in roles.values()]):
            log.warning(
                "%s has no label column. If it is '%s', give %s label=%s",
                table.origin,
                unused[0],
                flag("column"),
                unused[0],
            )
    if "hypothesis" not in {*roles, *table.given}:
        others = [name for name in table.columns if name not in roles.values()]
        _check_single_texts(table, others, [] if is_question else [name for name in others if name in prose])
    return replace(table, roles=roles)


def _check_single_texts(table: Table, others: list[str], prose: list[str]) -> None:
    """A mistyped or unknown name must not turn pairs into single texts."""
    first = fold(table.roles["premise"])
    close = [name for name in others if difflib.get_close_matches(fold(name), _NAMES["hypothesis"][:3], cutoff=0.75)]
    suspects = close or (prose or others if first in _FIRSTS else prose if first == "premise" else [])
    if suspects:
        remedy = (
            f"If it is '{suspects[0]}', rename that or give the `columns` "
            f"option{bracketed('column', f'hypothesis={suspects[0]}')}. "
            f"For single texts, give {flag('column')} hypothesis=none."
        )
        raise InputError("no column for the hypothesis", remedy, file=table.origin)
    if prose:
        message = f"%s is read as single texts, from '%s'. To read '%s' too, give {flag('column')} hypothesis=%s"
        log.warning(message, table.origin, table.roles["premise"], prose[0], prose[0])
