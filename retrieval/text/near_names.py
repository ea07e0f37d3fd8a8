"""Names as people write them in a question: in part, with a slip, as initials or as an adjective."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache, reduce
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pyarrow.compute as pc
import regex

from kgnli.kg.arrays import Ids, distinct
from kgnli.kg.text import concept_name, folded, words
from kgnli.retrieval.text.linker import Linker
from kgnli.retrieval.text.name_index import TOKEN, key_of

How = Literal["exact", "alias", "plural", "part", "slip", "adjective", "initials"]

_CAPITALISED = r"(?:\p{Lu}\.|\p{Lu}[\p{L}\p{M}\p{N}-]*(?:['’](?!s\b)\p{L}+)?)"  # noqa: RUF001
_RUN = regex.compile(rf"\b{_CAPITALISED}(?: (?:(?:of|the|de|van|von) )*(?:{_CAPITALISED}|\d+\b))*")
_QUOTED = regex.compile(r"""(?<!\w)(?:"([^"]{1,100})"|“([^”]{1,100})”|['‘]([^'’]{1,100})['’](?!\w))""")  # noqa: RUF001
_SIGNED = re.compile(r"(?<!\S)(?:[.#@$]\w+|\w+[-+\u2212](?![\w-]))")
_ADJECTIVE = re.compile(r"(\w{3,}?)(?:ians?|eans?|ans?|ese|ish|ic|i)")
COMMANDS = ("list", "show", "find", "give", "return", "count", "name", "tell", "display", "get", "please", "compute",
            "report", "select", "sort", "calculate", "retrieve")  # fmt: skip
_CODES: dict[str, tuple[str, ...]] = dict.fromkeys(
    ("male", "males", "men", "boy", "boys"), ("m", "male")
) | dict.fromkeys(("female", "females", "women", "girl", "girls"), ("f", "female"))
_LEAST_ALIKE = 0.86
_MOST_NAMESAKES = 4
_COMPARED = 300


class NearName(NamedTuple):
    concept: int
    start: int
    end: int
    how: How


def marked_spans(text: str, stop_words: frozenset[str]) -> list[tuple[int, int]]:
    """What quotation marks or capitals set apart. The first word of a sentence has a capital anyway."""
    spans = [match.span(match.lastindex or 0) for match in _QUOTED.finditer(text)]
    for match in () if text.isupper() else _RUN.finditer(text):
        start, end = match.span()
        if re.search(r"(^|[.?!]\s)\W*$", text[:start]):
            word = TOKEN.match(text, start)
            if word and (folded(word[0]) in stop_words or word.end() == end or folded(word[0]) in COMMANDS):
                start = word.end() + 1
        is_new = start < end and text[start:end] != "I" and not any(a <= start and end <= b for a, b in spans)
        if is_new:
            spans.append((start, end))
    return spans


def names_in(linker: Linker, text: str) -> list[NearName]:
    """The very names that it holds, and near ones where it has a name that the KG lacks."""
    found = [NearName(*each[:3], "exact" if each.is_exact else "alias") for each in linker.candidates(text)]
    found += [NearName(*each[:3], "plural") for each in linker.plurals(text)]
    spans = marked_spans(text, linker.stop_words)
    for start, end in (*spans, *(match.span() for match in _SIGNED.finditer(text))):
        concept = linker.graphs.concept_id(concept_name(text[start:end].replace("\u2212", "-")))
        if concept is not None and not any(each[:3] == (concept, start, end) for each in found):
            is_signed = _SIGNED.fullmatch(text, start, end)
            found = [each for each in found if not (is_signed and start <= each.start and each.end <= end)]
            found.append(NearName(concept, start, end, "exact"))
    for match in TOKEN.finditer(text):
        if not any(each.start <= match.start() and match.end() <= each.end and each.how == "exact" for each in found):
            found += (NearName(concept, *match.span(), "adjective") for concept in _of_adjective(linker, match[0]))
    for start, end in spans:
        if not any(each.start <= start and end <= each.end for each in found):
            near = list(_near(linker, text[start:end]))
            found += [NearName(concept, start, end, how) for concept, how in near if len(near) <= _MOST_NAMESAKES]
    if not spans:
        found += _in_lower_case(linker, text, found)
    return found


def _in_lower_case(linker: Linker, text: str, found: list[NearName]) -> Iterator[NearName]:
    """With no capitals to go by, a near name has to be the only one, and to have a word that no other name is."""
    tokens = [
        match
        for match in TOKEN.finditer(text)
        if not any(a <= match.start() < b and b - a > len(match[0]) for _, a, b, _ in found)
    ]
    if any(" " in text[each.start : each.end] for each in found):
        return
    for at, token in enumerate(tokens):
        for last in tokens[at : at + 2]:
            written = text[token.start() : last.end()]
            is_open = linker.stop_words.isdisjoint(words(written)) and len(written) > 4
            if is_open and not any(each[1:3] == (token.start(), last.end()) for each in found):
                near = list(islice(_near(linker, written, is_sure=True), 2))
                yield from (
                    NearName(concept, token.start(), last.end(), how) for concept, how in near if len(near) == 1
                )


def _near(linker: Linker, written: str, is_sure: bool = False) -> Iterator[tuple[int, How]]:
    graphs = linker.graphs
    wanted = words(written)
    whole = [word for word in wanted if len(word) > 1]
    if not whole:
        return
    holders = [graphs.words.concepts_with(word) for word in whole]
    parts = [each for each in _named(linker, reduce(np.intersect1d, holders)) if _is_part(wanted, each[1])]
    # `Low Tide` is `Low Tide (2019 film)` before it is `Low Tide Rising`.
    bracketed = [each for each in parts if words(re.sub(r" \(.*\)$|, .*", "", each[1])) == wanted]
    if is_sure:
        parts = bracketed or [
            each for each in parts if linker.index.is_proper[each[0]] and words(each[1])[-1] == wanted[-1]
        ]
    yield from ((concept, "part") for concept, _ in bracketed or parts)
    if parts:
        return
    if regex.fullmatch(r"\p{Lu}{2,5}", written.replace(".", "")):
        pattern = (
            "^(the )?" + " (of |the |and )*".join(rf"{letter}\S*" for letter in written.replace(".", "").lower()) + "$"
        )
        yield from (
            (concept, "initials")
            for concept, _ in _named(linker, np.flatnonzero(pc.match_substring_regex(graphs.names, pattern)))
        )
        return
    known = [each for each in holders if len(each)]
    if is_sure and (len(wanted) < 2 or not known):
        return
    if not known or len(min(known, key=len)) > _COMPARED:
        word = max(whole, key=len)
        known = [distinct(*map(graphs.words.concepts_with_part, (word[: len(word) // 2 + 1], word[len(word) // 2 :])))]
    alike = [
        (_likeness(written, name), concept)
        for concept, name in _named(linker, distinct(*(each[:_COMPARED] for each in known)), 3 * _COMPARED)
    ]
    best = max(alike, default=(0, 0))[0]
    yield from (
        (concept, "slip") for likeness, concept in alike if likeness >= max(best - 0.02, _LEAST_ALIKE + 0.04 * is_sure)
    )


def _named(linker: Linker, concepts: Ids, most: int = _COMPARED) -> list[tuple[int, str]]:
    concepts = concepts[:most]
    return list(zip(concepts.tolist(), linker.graphs.names.take(concepts).to_pylist(), strict=True))


def _is_part(wanted: list[str], name: str) -> bool:
    """Whether the name has these words in order, and is not much more. One letter stands for a word."""
    own = words(re.sub(r" \(.*\)$", "", name))
    rest = iter(own)
    has_all = all(any(each == word or (len(word) == 1 and each[0] == word) for each in rest) for word in wanted)
    return has_all and len(own) <= len(wanted) + 2


def _likeness(written: str, name: str) -> float:
    """A number or a short word that differs makes another name, as in `Rocky II`."""
    ours = key_of(written)
    theirs = key_of(name)
    if abs(len(ours) - len(theirs)) > 2 or re.findall(r"\d+|\b[ivx]+\b", ours) != re.findall(r"\d+|\b[ivx]+\b", theirs):
        return 0
    matcher = SequenceMatcher(None, ours, theirs)
    if matcher.quick_ratio() < _LEAST_ALIKE:
        return 0
    # Two letters that changed places are one slip.
    return (matcher.ratio() + matcher.quick_ratio()) / 2


def _of_adjective(linker: Linker, written: str) -> list[int]:
    """`Canadian` is Canada."""
    word = folded(written)
    listed = [linker.graphs.concept_id(name) for name in (*_CODES.get(word, ()), *_demonyms().get(word, ()))]
    root = _ADJECTIVE.fullmatch(word) if written[0].isupper() else None
    endings = ("", "a", "o", "e", "y", "ia", "en", "ey", "ium", "al", "on", "any", "an", "and", "land", "istan")
    forms = [linker.graphs.concept_id(root[1] + ending) for ending in endings] if root else []
    return [concept for concept in dict.fromkeys(listed + forms) if concept is not None]


@cache
def _demonyms() -> dict[str, list[str]]:
    """Those that no rule gives."""
    found: dict[str, list[str]] = json.loads(Path(__file__).with_name("demonyms.json").read_text(encoding="utf-8"))
    return found
