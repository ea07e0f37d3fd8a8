"""Templates of prompts. Fields are filled in one pass, so text from the data is never read as a template."""

import re
from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase

from kgnli.io.errors import InputError, suggest
from kgnli.trials.options import TrialOptions
from kgnli.trials.questions import Question, Task
from kgnli.trials.selection import FactRow

_FIELD = re.compile(r"\{([A-Za-z_]\w*)\}")
_FIELDS = ("question", "premise", "hypothesis", "choices", "facts")
_FACTS = "Facts:\n{facts}\n\n"

INSTRUCTIONS: dict[Task, str] = {
    "pairs": _FACTS
    + "{question}\nHow does the premise bear on the hypothesis?\n{choices}\n\nAnswer with the letter only.",
    "choices": _FACTS + "Question: {question}\n{choices}\n\nAnswer with the letter only.",
    "answers": _FACTS + "Question: {question}\n\nGive one short answer only.",
}
# For a model that continues text. It scores each choice as the next words, so none is listed.
COMPLETIONS: dict[Task, str] = {
    "pairs": _FACTS + "{question}\nThe relation of the premise to the hypothesis:",
    "choices": _FACTS + "Question: {question}\nAnswer:",
    "answers": _FACTS + "Question: {question}\nAnswer:",
}


class Template:
    def __init__(self, text: str, origin: object = None) -> None:
        self.fields = set(_FIELD.findall(text))
        for name in sorted(self.fields.difference(_FIELDS)):
            raise InputError(f"the prompt has the unknown field {{{name}}}", suggest(name, _FIELDS), file=origin)
        if "facts" not in self.fields or not {"question", "premise"} & self.fields:
            raise InputError("the prompt lacks {facts} or {question}", "It needs both.", file=origin)
        self._paragraphs = text.strip().split("\n\n")

    def filled(self, question: Question, facts: Sequence[FactRow]) -> str:
        """A paragraph whose fields are all empty is left out, so no heading stands over nothing."""
        values = {
            "question": question.text,
            "premise": question.premise,
            "hypothesis": question.hypothesis,
            "choices": "\n".join(map("({}) {}".format, letters(question.choices), question.choices)),
            "facts": "\n".join(sentences(facts)),
        }
        kept = (
            text for text in self._paragraphs if any(map(values.get, _FIELD.findall(text))) or not _FIELD.search(text)
        )
        return _FIELD.sub(lambda field: values[field[1]], "\n\n".join(kept))


def template_for(options: TrialOptions, default: str) -> Template:
    name = options.prompt_file
    if not name:
        return Template(options.prompt or default)
    try:
        return Template(Path(name).expanduser().read_text(encoding="utf-8-sig"), name)
    except (OSError, UnicodeError):
        remedy = "Give a text file in UTF-8, or a template with {facts} and {question}."
        raise InputError("the prompt's file cannot be read", remedy, file=name) from None


def letters(choices: Sequence[str]) -> list[str]:
    """Numbers, where there are too many choices for the alphabet."""
    return [ascii_uppercase[at] if len(choices) <= 26 else str(at + 1) for at in range(len(choices))]


def sentences(facts: Sequence[FactRow]) -> list[str]:
    """Some tokenizers drop line breaks, so each fact gets a full stop."""
    return [
        text if (text := fact["sentence"].strip()).endswith((".", "!", "?", "。")) else f"{text}." for fact in facts
    ]
