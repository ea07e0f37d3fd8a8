"""Training pairs that show what a fact means under negation and quantifiers, derived from the training split.

A sentence is made broader by one edit, and both versions are put under the same operator. The narrower one entails
the broader unless the edit lies in a downward context, where it is the other way round.
"""

import random
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from kgnli.nli.controls import draw
from kgnli.nli.examples import Example
from kgnli.nli.links import Link
from kgnli.nli.polarity import ARTICLES, AUXILIARIES, PREPOSITIONS, is_downward, polarised

ENTAILMENT = "entailment"
_NOT_ENTAILED = ("neutral", "not_entailment", "non-entailment")
_BROADER = {f"{relation}>" for relation in ("isa", "instanceof", "subclassof", "type", "broader", "hypernym")}
_SYMMETRIC = ("synonym", "antonym", "similarto")
_SWAP_BOOST = 4  # Few pairs have an is-a link, and it is these that teach the use of facts.
_FUNCTION_WORDS = ARTICLES | AUXILIARIES | PREPOSITIONS | {"and", "or"}

_VERB = r"\b(is|are|was|were|has|have|can)\b"
_SUBJECT = r"^(?:a|an|the|two|three|some|several)\b"
# Each is a pattern and its replacement. The first two leave the context upward.
_OPERATORS = (
    ("^", ""),
    (_SUBJECT, "Some"),
    (_VERB, r"\1 not"),
    (_VERB, r"\1 not"),
    (_VERB, r"\1n't"),
    (_VERB, r"\1 never"),
    (r"\b(?:is|are) (\w+)ing\b", r"does not \1"),
    (r"\b(\w{3,}ing)\b", r"not \1"),
    (r"\bwith\b", "without"),
    (_SUBJECT, "No"),
    (_SUBJECT, "Few"),
    (_SUBJECT, "At most three"),
    (_SUBJECT, "Every"),
    (_SUBJECT, "All"),
    (_SUBJECT, "There is no"),
    ("^", "Nobody says that "),
    ("^", "It is a good day if "),
)


class _Edit(NamedTuple):
    before: str
    narrow: str
    broad: str
    after: str
    links: tuple[Link, ...] = ()  # They read from the narrow words to the broad ones.


def not_entailed(labels: Collection[str]) -> str | None:
    """The label for a pair that does not follow, if these are the labels of NLI."""
    return next((label for label in _NOT_ENTAILED if label in labels), None) if ENTAILMENT in labels else None


def derived(example: Example, share: float, other_label: str, seed: int) -> Iterator[Example]:
    """Both directions of one edit, for about this `share` of the examples and for more of those with a telling link."""
    chance = draw(example, seed, "derive")
    if chance >= share * _SWAP_BOOST:
        return
    rng = random.Random(chance)
    kept = list(_with_label_kept(example))
    if kept:
        yield rng.choice(kept)
    edits = list(_swaps(example)) or (list(_other_edits(example, rng)) if chance < share else [])
    if not edits:
        return
    edit = _under_an_operator(rng.choice(edits), rng)
    narrow, broad = (edit.before + words + edit.after for words in (edit.narrow, edit.broad))
    here, there = (((len(edit.before), len(edit.before) + len(words)),) for words in (edit.narrow, edit.broad))
    downward = is_downward(narrow, here) or is_downward(broad, there)
    up = [link._replace(places=(here, there)) for link in edit.links]
    yield Example(narrow, broad, other_label if downward else ENTAILMENT, links=up)
    yield Example(broad, narrow, ENTAILMENT if downward else other_label, links=list(map(_turned, up)))


def _with_label_kept(example: Example) -> Iterator[Example]:
    """The premise with one of the hypothesis's words, where the link between them explains the pair's label.

    Without these, every near copy in training would be of an is-a link, and none would be a contradiction.
    """
    explains = {ENTAILMENT: _is_synonym, "contradiction": _is_opposed}.get(example.label or "")
    if explains is None:
        return
    links = [link for link in example.links if link.joins]
    for places in dict.fromkeys(link.places for link in links if explains(link)):
        between = [link for link in links if link.places == places]
        start, end = places[0][0]
        first, last = places[1][0]
        is_clear = example.label == ENTAILMENT or not any(
            _is_synonym(link) or _leads_up(link) or _leads_up(_turned(link)) for link in between
        )
        premise = example.premise
        word = example.hypothesis[first:last]
        alike = _follows_an_article(premise, start) == _follows_an_article(example.hypothesis, first)
        if is_clear and alike and not is_downward(premise, places[0]):
            moved = ((start, end),), ((start, start + len(word)),)
            own = [link._replace(places=moved) for link in between]
            yield Example(premise, premise[:start] + word + premise[end:], example.label, links=own)


def _is_synonym(link: Link) -> bool:
    return link.kind.strip("<>") == "synonym"


def _is_opposed(link: Link) -> bool:
    """Antonyms, or two kinds of one thing."""
    first, *rest = link.kind.split()
    if rest:
        return first in _BROADER and rest == [f"<{first[:-1]}"]
    return first.strip("<>") == "antonym"


def _swaps(example: Example) -> Iterator[_Edit]:
    """A noun for a broader one that the other side has, where the pair's label bears the KG's edge out."""
    if example.label not in (ENTAILMENT, *_NOT_ENTAILED):
        return
    is_forward = example.label == ENTAILMENT
    narrow, broad = example[:2] if is_forward else example[1::-1]
    links = [link if is_forward else _turned(link) for link in example.links if link.joins]
    for places in dict.fromkeys(link.places for link in links if _leads_up(link)):
        between = tuple(link for link in links if link.places == places)
        start, end = places[0][0]
        first, last = places[1][0]
        is_one_way = not any(_leads_up(_turned(link)) or link.kind.strip("<>") in _SYMMETRIC for link in between)
        if is_one_way and _follows_an_article(narrow, start) and _follows_an_article(broad, first):
            yield _Edit(narrow[:start], narrow[start:end], broad[first:last], narrow[end:], between)


def _follows_an_article(text: str, start: int) -> bool:
    """Such a word is likely a noun. WordNet also joins "wash" to "stand", by senses that the sentences do not have."""
    return not ARTICLES.isdisjoint([word.text for word in polarised(text) if word.end <= start][-2:])


def _other_edits(example: Example, rng: random.Random) -> Iterator[_Edit]:
    """Dropping a modifier or a conjunct, or adding a disjunct."""
    text = rng.choice(example[:2])
    words = polarised(text)
    names = [word.text for word in words]
    for at, word in enumerate(words[1:], 1):
        following = next((later for later in range(at + 1, len(words)) if names[later] in PREPOSITIONS), len(words))
        verb = next((later for later in range(at + 1, following) if names[later] in AUXILIARIES), following)
        if (word.text in PREPOSITIONS - {"of", "to"} or word.text == "and") and at > 1 and verb - at > 1:
            start = words[at - 1].end
            end = words[verb - 1].end
            yield _Edit(text[:start], text[start:end], "", text[end:])
        elif names[at - 1] in ARTICLES and word.text not in _FUNCTION_WORDS:
            is_last = [later >= len(words) or names[later] in _FUNCTION_WORDS for later in (at + 1, at + 2)]
            if is_last == [False, True] and not names[at + 1].endswith(("ing", "s")):
                yield _Edit(text[: word.start], text[word.start : words[at + 1].start], "", text[words[at + 1].start :])
            elif is_last[0] and (others := sorted(set(_nouns(example)) - set(names))) and rng.random() < 0.3:
                yield _Edit(text[: word.end], "", f" or {rng.choice(others)}", text[word.end :])


def _nouns(example: Example) -> Iterator[str]:
    """A sentence's last word mostly is one."""
    return (words[-1].text for words in map(polarised, example[:2]) if words)


def _under_an_operator(edit: _Edit, rng: random.Random) -> _Edit:
    """The operator may also land after the edit, which then lies outside its scope."""
    for pattern, replacement in rng.sample(_OPERATORS, len(_OPERATORS)):
        for part in ("before",) if pattern.startswith("^") else ("before", "after"):
            text, count = re.subn(pattern, replacement, getattr(edit, part), count=1, flags=re.IGNORECASE)
            if count:
                return edit._replace(before=text) if part == "before" else edit._replace(after=text)
    return edit


def _leads_up(link: Link) -> bool:
    return _BROADER.issuperset(link.kind.split())


def _turned(link: Link) -> Link:
    """As it reads with the sides exchanged."""
    steps = (step[1:] + ">" if step.startswith("<") else "<" + step[:-1] for step in reversed(link.kind.split()))
    return link._replace(kind=" ".join(steps), places=link.places[::-1])
