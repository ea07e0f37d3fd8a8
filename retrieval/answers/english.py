"""What any English speaker knows of a question's words, and that an encoder's cosines do not show."""

import re
from functools import lru_cache

from kgnli.retrieval.text.near_names import COMMANDS

# Their mean is taken from every vector, so that any encoder's cosines spread alike.
ORDINARY_WORDS = (  # noqa: SIM905
    "water table run green market idea slowly window carry number music stone write animal early system paper open "
    "river machine small answer travel food change winter school light break power garden metal happy build story road"
).split()

# What a word asks about, or measures.
_ABOUT = {
    "who whom whose": "person", "when recent recently early late new": "date year", "where": "location place city",
    "why": "cause", "old young": "age born", "tall high": "height", "heavy light weigh": "weight",
    "long short": "length duration", "cheap expensive cost costly much": "price cost", "populous": "population",
    "earn pay paid": "salary", "fast slow quick": "speed", "far near close": "distance", "deep": "depth",
    "wide": "width", "big large small": "size area", "hot cold warm": "temperature", "male female": "sex gender",
    "named called": "name", "title": "name", "author": "writer written", "kind sort": "type", "id": "identifier",
}  # fmt: skip
_SENSES = {word: about.split() for listed, about in _ABOUT.items() for word in listed.split()}
_LOW = re.compile(
    r"(low|small|few|less|least|cheap|young|short|light|slow|earl[yi]|near|clos|wors|cold|thin|min(imum|imal)?|below"
    r"|under|before|first|bottom|poor|weak|narrow|rar)(e?r|e?st|e|t)?"
)
_SPELLED_OUT = {
    "fname": "first name", "lname": "last name", "firstname": "first name", "lastname": "last name", "num": "number",
    "nr": "number", "dept": "department", "amt": "amount", "qty": "quantity", "dob": "date birth", "yr": "year",
    "desc": "description", "addr": "address", "avg": "average", "max": "maximum", "min": "minimum", "pct": "percent",
    "tel": "phone", "lat": "latitude", "lon": "longitude", "elev": "elevation", "pop": "population", "tot": "total",
}  # fmt: skip
# The irregular verbs that relations are most often named by.
_DOERS = {"wrote": "writer", "written": "writer", "sang": "singer", "sung": "singer", "taught": "teacher",
          "built": "builder", "led": "leader", "made": "maker", "sold": "seller", "won": "winner", "drove": "driver",
          "driven": "driver", "spoken": "speaker", "born": "birth", "died": "death"}  # fmt: skip
_VERBS_OF = {doer: [verb for verb, own in _DOERS.items() if own == doer] for doer in _DOERS.values()}


_ASKING = r"(?:who|whom|whose|what|which|when|where|why|how)\b"
_AUXILIARY = r"(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would)\b"
# They only word the reason for an answer that is withheld anyway.
BEYOND = {
    "a grouped report": r"\b(for|of|in|by) each\b|\bper\b|\bgrouped\b",
    "arithmetic": r"\b(difference|ratio|percentage|percent|divided|times as)\b",
    "the first few in an order": r"\b(top|first|last) (\d+|two|three|four|five|ten)\b|\b(\d|two|three|five) \w+est\b",
    "a pattern in a text": r"\b(letter|substring|(start|begin|end)(s|ing)? with)\b",
    "several things at once": r"^\w+ (are |is |me )?(all )?the (\w+ ){0,2}\w+(,| and) \w+( \w+){0,4} (of|for)\b",
}


def is_question(text: str) -> bool:
    return "?" in text or bool(re.search(rf"^\W*(\w+\W+)?{_ASKING}|\b{_ASKING}(\W+\w+)?\W*$", text.lower()))


def is_statement(text: str) -> bool:
    """A bare phrase, such as `films by Ida Brandt`, is none."""
    lowered = text.lower().strip()
    starts_command = rf"(^|[.,] )\W*({'|'.join(COMMANDS)})\b|^{_AUXILIARY}"
    if is_question(text) or re.search(starts_command, lowered):
        return False
    return lowered.endswith((".", "!")) or (
        bool(re.search(rf"\b{_AUXILIARY}\W+\w", lowered)) and not re.search(rf"\b({_ASKING}|that\b)", lowered)
    )


def may_be_yes_or_no(text: str) -> bool:
    lowered = text.lower().strip()
    return bool(re.match(rf"\W*{_AUXILIARY}", lowered)) or ("?" in text and not re.search(rf"\b{_ASKING}", lowered))


@lru_cache(maxsize=65_536)
def senses_of(word: str) -> list[str]:
    """The word, and others that a graph may have for it: `oldest` asks about an age, and `writer` about `written`."""
    bases = [word, *(re.sub(ending, stem, word) for ending, stem in _ENDINGS)]
    about = [sense for base in dict.fromkeys(bases) for sense in _SENSES.get(base, ())]
    doer = _DOERS.get(word) or re.sub(r"s$", "", word)
    forms = [doer, *_VERBS_OF[doer]] if doer in _VERBS_OF else list(_VERBS_OF.get(f"{doer}r", []))
    # A compound ends in its doer, as `songwriter` does.
    forms += [
        form
        for each, verbs in _VERBS_OF.items()
        if each.endswith("er") and doer[3:].endswith(each)
        for form in (each, *verbs)
    ]
    agent = re.fullmatch(r"(\w{3,})[eo]rs?", word)
    return list(dict.fromkeys([word, *about, *forms, *([f"{agent[1]}ed"] if agent else [])]))


_ENDINGS = (("(er|est)$", ""), ("(r|st)$", ""), ("(ier|iest)$", "y"), (r"(.)\1(er|est)$", r"\1"), ("(s|ing)$", ""))


def spelled_out(word: str) -> list[str]:
    return _SPELLED_OUT.get(word, word).split()


def is_low(word: str) -> bool:
    """Whether it points to the lower end of a scale."""
    return bool(_LOW.fullmatch(word))


def is_spelled_alike(word: str, named: str) -> float:
    """1 if a name's word holds this one, as `clubname` does, or is held by it; less if it may abbreviate it."""
    one = word.removesuffix("s") if len(word) > 3 else word
    if len(one) > 2 and len(named) > 2 and (one in named or (len(named) > 3 and named in one)):
        return 1
    if named in (f"{re.sub('(ed|e|ing)$', '', one)}{ending}" for ending in ("or", "ors", "er", "ers")):
        return 1
    if one == "id" and named.endswith("id"):
        return 1
    letters = iter(one)
    is_abbreviation = 1 < len(named) < 6 and named[0] == one[0] and all(letter in letters for letter in named)
    return 0.7 if is_abbreviation and one.startswith(named) else 0.4 * is_abbreviation
