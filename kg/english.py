"""Triples as English sentences, from nothing but the words in a relation's name."""

import re
from collections.abc import Sequence
from functools import lru_cache

from kgnli.kg.lexicon import look_up, past_of
from kgnli.kg.text import relation_key, relation_words
from kgnli.kg.values import Kind

# Those of ConceptNet and WordNet that no rule below would word well.
_KNOWN = {
    "antonym": "is the opposite of", "atlocation": "is found at", "capableof": "can", "causesdesire": "makes you want",
    "definedas": "is defined as", "distinctfrom": "is distinct from", "hascontext": "has the context",
    "hasfirstsubevent": "begins with", "haslastsubevent": "ends with", "hasprerequisite": "requires",
    "hasproperty": "is", "hassubevent": "involves", "instanceof": "is an instance of", "mannerof": "is a way to",
    "motivatedbygoal": "is motivated by", "notcapableof": "cannot", "notdesires": "does not desire",
    "nothasproperty": "is not", "notisa": "is not a", "receivesaction": "can be", "synonym": "means the same as",
    "type": "is a", "subclassof": "is a kind of", "broader": "comes under", "narrower": "includes",
    "related": "is related to", "sameas": "is the same as", "seealso": "is related to", "born": "was born",
    "alsosee": "is related to",
}  # fmt: skip


def _listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PREPOSITIONS = _listed(
    "about above across after against along among around as at before behind below beside between by during for from "
    "in inside into near of off on onto out outside over than through to toward towards under up upon via with within"
)
_AUXILIARIES = _listed("is are was were can cannot could may might must should will would does do did had")
_FUNCTION_WORDS = _PREPOSITIONS | _AUXILIARIES | _listed("a an and has have how if not or per the what when yn")
_IRREGULAR_PARTICIPLES = _listed(
    "born bought bound brought built caught chosen done drawn driven eaten found given grown held hidden kept known "
    "led made paid put run seen sent set shot shown sold spoken sung taken taught told won worn written"
)
_IRREGULAR_PASTS = _listed(
    "ate became began came drew drove fell gave grew knew left lost met sang saw took went wrote"
)
# Before a preposition these are past tenses, as in `died in`, and not passives.
_INTRANSITIVE = _listed(
    "acted appeared arrived belonged collaborated competed contributed died emigrated graduated happened lived "
    "occurred originated participated performed played resided retired served starred studied worked "
    "fought invested moved reported traveled travelled voted"
)
_EVENTS = _listed(
    "acquired born built composed created designed developed directed discovered educated established founded invented "
    "edited launched nominated painted produced published released written"
)
# As a relation, these are verbs, though a dictionary may list a noun too.
_VERBS = _listed(
    "absorb affect allow attack attract become belong bind block bring build carry catch cause come consist consume "
    "contain convert cover create depend destroy develop do drink eat emit employ enter feed find fly follow get give "
    "go grow help hold hunt include increase inhibit involve keep kill know lay lead leave like live lose love make "
    "mean move need occur own play possess prevent produce protect provide reach receive reduce reflect remove require "
    "resemble see sell send surround take teach treat use visit want wear "
    "deliver mention offer represent trigger "
    "beat control defeat desire entail fear fund hate hire influence supply support trust watch"
)
# And these are nouns, though it lists a verb too: the first ones, unless the graph's other relations are verbs.
_NOUNS_OR_VERBS = _listed("address author award book film label service source tag")
_NOUNS = _NOUNS_OR_VERBS | _listed(
    "alias attribute branch brand class color colour comment condition course date dependency drug editing effect "
    "flavor flavour format founder function group guest headquarter image interest language layer level name neighbor "
    "neighbour note number page part partner peer phone port position price product project route school side site "
    "skill sport stage starring state subject team term title tool type version"
)
# For words that the dictionary lacks.
_NOUN_ENDINGS = (
    "or",
    "er",
    "ent",
    "ion",
    "ity",
    "age",
    "ance",
    "ist",
    "ing",
    "ory",
    "genre",
    "tom",
    "tag",
    "ym",
    "ward",
)
_KINDS_OF = _listed("ancestor child component form friend kind member product sibling subclass subtype symbol type")
_DETERMINERS = _listed("a an the any some no one two three four many several each every my your his her its our their")
_SINGULAR_ENDINGS = ("ss", "us", "is", "ics", "ous", "gas", "news", "lens", "species", "series", "'s", "os", "etes")
_IRREGULAR_PLURALS = _listed("people children men women mice feet teeth geese cattle police bacteria")
# Verbs that take no object without a preposition, which a relation's name may leave out.
_PREPOSITION_AFTER = {
    "associates": "with", "belongs": "to", "collaborates": "with", "competes": "with", "correlates": "with",
    "covaries": "with", "depends": "on", "interacts": "with", "localizes": "to", "participates": "in",
}  # fmt: skip
_PREFIX = re.compile(r"^[a-z][a-z0-9]*:(?=[A-Za-z])")  # As in `dbo:birthPlace`.
_PLURAL_VERBS = {"is": "are", "has": "have", "was": "were", "does": "do", "goes": "go"}


def templates_for(relations: Sequence[str], are_verbs: bool = False) -> dict[str, str]:
    """By relation. `authors` is a verb in a graph that has `manages`, and a noun in one that has `members`."""
    templates = {relation: template_for(relation, are_verbs) for relation in relations}
    words = {relation: relation_words(_PREFIX.sub("", relation)) for relation in relations}
    entries = {relation: look_up(word) for relation, word in words.items() if _may_be_either(word)}
    verbs = sum(entry.is_only_verb for entry in entries.values())
    only_nouns = _NOUNS - _NOUNS_OR_VERBS
    nouns = sum(
        entry.is_noun and (not entry.verbs or _bare(words[relation]) in only_nouns)
        for relation, entry in entries.items()
    )
    for relation, entry in entries.items():
        word = words[relation]
        if entry.is_noun and entry.verbs and verbs > nouns and _bare(word) in _NOUNS_OR_VERBS:
            templates[relation] = f"{{head}} {word} {{tail}}"
        elif entry.is_noun and entry.verbs and nouns > 2 * verbs + 1:
            templates[relation] = f"the {word} of {{head}} include {{tail}}"
    return templates


def _may_be_either(word: str) -> bool:
    """Whether a word may be a plural noun as well as a verb, for all that the lists here say."""
    return word.isalpha() and is_plural(word) and _bare(word) not in _VERBS and relation_key(word) not in _KNOWN


def template_for(relation: str, is_verb: bool = False) -> str:
    """For a singular head. `is_verb` says that the relation starts with a bare verb, as all of Aristo's do."""
    relation = _PREFIX.sub("", relation)
    phrase = _KNOWN.get(relation_key(relation))
    if phrase:
        return f"{{head}} {phrase} {{tail}}"
    parts = _parts(relation)
    if len(parts) > 1:
        return plain_template(relation)
    words = parts[0].split()
    # An event's name is a command, as in `Sign formal agreement`, and a credit is a noun, as in `story by`.
    is_command = bool(re.fullmatch(r"[A-Z][a-z]+ [a-z].*", relation)) and words[0] in look_up(words[0]).verbs
    is_credit = words[-1] in ("by", "in", "within") and len(words) > 1 and _is_rather_a_noun(words[-2], words[-1])
    if (is_command and words[-1] not in _PREPOSITIONS and words[0] not in _AUXILIARIES) or is_credit:
        return plain_template(relation)
    phrase = _verb_phrase(words, is_verb)
    if phrase:
        return f"{{head}} {phrase} {{tail}}"
    if is_plural(words[-1]) and is_noun_phrase([*words[:-1], singular(words[-1])]):
        return f"the {parts[0]} of {{head}} include {{tail}}"
    return noun_template(relation)


def property_template(relation: str, kind: Kind, is_of_years: bool) -> str:
    """For a relation whose tails are values. Its name is mostly a noun, whatever else the word can be."""
    first, *rest = words = _parts(relation)[-1].split()
    text = " ".join(words)
    if kind == Kind.BOOLEAN or len(_parts(relation)) > 1:
        return plain_template(relation)
    if _is_past(first) and not rest and (kind == Kind.DATE or is_of_years):
        return template_for(f"{text} {'in' if is_of_years else 'on'}").replace("{head} is ", "{head} was ")
    has_noun = first in ("has", "have") and rest and is_noun_phrase(rest)
    is_bare = bool(rest) and first in look_up(first).verbs and first not in _AUXILIARIES  # As `check in`.
    takes_text = kind == Kind.TEXT and not is_bare and (is_verb_phrase(text) or relation_key(relation) in _KNOWN)
    if has_noun or takes_text:
        return template_for(relation)
    if len(words) == 2 and words[1] in _PREPOSITIONS and (_is_past(first) or _is_third_person(first)):
        template = template_for(relation)
        return template.replace("{head} is ", "{head} was ") if kind == Kind.DATE or is_of_years else template
    return noun_template(relation)


def noun_template(relation: str) -> str:
    """For a name that is taken for a noun, if it can be one."""
    (text, *others) = _parts(relation)
    words = re.sub(r" \(.*\)$", "", text).split()
    is_singular = not others and bool(words) and is_noun_phrase(words)
    return f"the {text} of {{head}} is {{tail}}" if is_singular else plain_template(relation)


def plain_template(relation: str) -> str:
    """A form that is right whatever the words are."""
    first, *others = _parts(relation)
    inner = f" ({', '.join(others)})" if others else ""
    return f"{{head}}, {first}{inner}: {{tail}}"


def is_verb_phrase(text: str) -> bool:
    """Only where no noun is meant, as in `reports to` and `follows`."""
    first, *rest = words = text.split() or [""]
    if rest:
        return (words[-1] in _PREPOSITIONS and len(words) < 3) or first in (*_AUXILIARIES, "has")
    return first != _bare(first) and (
        _bare(first) in _VERBS or (look_up(first).is_only_verb and _bare(first) not in _NOUNS)
    )


def with_article(noun: str) -> str:
    return f"{'an' if _starts_with_vowel(noun) else 'a'} {noun}"


def _is_rather_a_noun(word: str, preposition: str) -> bool:
    """Than a verb or an adjective, as in `countries within`."""
    entry = look_up(word)
    if not entry.is_noun or _is_past(word) or word.endswith("ing"):
        return False
    return preposition == "by" or not entry.verbs or entry.is_adjective


def _parts(relation: str) -> list[str]:
    """The words of each property in a path, such as `address.city`. Freebase puts its domain and type before each."""
    relation = _PREFIX.sub("", relation)
    if relation.startswith("/"):
        parts = [part.rstrip("/").rpartition("/")[2] for part in relation.split("./")]
    else:
        parts = re.split(r"(?<=[^\W\d]{2})\.(?=[^\W\d]{2})", relation)
    return list(dict.fromkeys(filter(None, (relation_words(part).removesuffix(" s") for part in parts)))) or [relation]


def is_noun_phrase(words: list[str]) -> bool:
    """Whether it can stand between `the` and `of`, with a singular verb. An unknown word is a noun."""
    if "of" in words[1:-1]:
        at = words.index("of", 1)
        return is_noun_phrase(words[:at]) and _FUNCTION_WORDS.isdisjoint(words[at + 1 :]) and len(words) == at + 2
    if not _FUNCTION_WORDS.isdisjoint(words) or not all(map(str.isalpha, words)) or any(map(_is_past, words)):
        return False
    last = look_up(words[-1])
    is_dated_verb = len(words) > 1 and words[0] in ("year", "date") and bool(last.verbs)
    is_noun = last.is_noun or not last.is_known or words[-1] in _NOUNS
    return is_noun and not is_plural(words[-1]) and len(words[-1]) > 1 and not is_dated_verb


def agreeing(template: str, head: str, tail: str) -> str:
    """The template with its verb agreeing with the head, and its article with the tail."""
    many = is_plural(head)
    if many:
        template = _for_plural(template)
    if template.endswith((" a {tail}", " an {tail}")):
        rest = template.removesuffix(" {tail}").rpartition(" ")[0]
        if is_plural(tail) or tail.lower().partition(" ")[0] in _DETERMINERS:
            return f"{rest} {{tail}}"
        return f"{rest} {'an' if _starts_with_vowel(tail) else 'a'} {{tail}}"
    return template


def in_the_past(template: str) -> str | None:
    """None if no verb can be found in it."""
    of_noun = re.fullmatch(r"(the .+ of \{head\}) (is|include) \{tail\}", template)
    if of_noun:
        return f"{of_noun[1]} {'was' if of_noun[2] == 'is' else 'included'} {{tail}}"
    found = re.fullmatch(r"(\{head\} (?:\w+ly |also |always |never |often )?)(\w+)( .+)", template)
    past = found and past_of(found[2])
    return f"{found[1]}{past}{found[3]}" if found and past else None


def _verb_phrase(words: list[str], is_verb: bool) -> str | None:
    first, *rest = words
    text = " ".join(words)
    is_open = words[-1] in _PREPOSITIONS
    if first == "not" and rest:
        verb, _, more = (_verb_phrase(rest, is_verb) or " ".join(rest)).partition(" ")
        return f"{verb} not {more}".strip() if verb in _AUXILIARIES else f"does not {_bare(verb)} {more}".strip()
    if first in _AUXILIARIES:
        return text
    if text in _PREPOSITION_AFTER:
        return f"{text} {_PREPOSITION_AFTER[text]}"
    if first in ("has", "have"):
        is_noun = rest and not is_open and rest[0] not in _DETERMINERS and not _is_past(rest[-1])
        return " ".join(["has", *["the"] * bool(is_noun), *rest])
    if first in _PREPOSITIONS:
        return f"is {text}" if is_open else f"is {first} the {' '.join(rest)}"
    if rest and _is_adverb(first) and (phrase := _verb_phrase(rest, is_verb)):
        verb, _, more = phrase.partition(" ")
        return f"{verb} {first} {more}".strip() if verb in _AUXILIARIES else f"{first} {phrase}"
    if len(rest) > 1 and rest[0] in _PREPOSITIONS and not is_open and (_is_past(first) or _is_third_person(first)):
        return f"{_verb_phrase(words[:2], is_verb)} the {' '.join(rest[1:])}"
    if _is_past(first) and (not is_open or first in _INTRANSITIVE or first in _IRREGULAR_PASTS):
        return text if is_open or not rest else f"{first} the {' '.join([*rest[:-1], singular(rest[-1])])}"
    if is_verb or ((is_open or not rest) and _is_bare_verb(first)):
        return " ".join(["is" if first == "be" else _third_person(first), *rest])
    if not rest and _is_present_participle(first):
        return f"is {first}"
    # `languages spoken` and `parents of` start with nouns.
    if _is_third_person(first) and rest != ["of"] and not (len(rest) == 1 and _is_past(rest[0])):
        if is_open or not rest:
            return text
        return f"{first} the {' '.join(rest)}" if is_noun_phrase(rest) and not look_up(first).is_noun else None
    if not is_open:
        return None
    if is_plural(first) and not look_up(first).verbs and look_up(first).is_noun and words[-1] != "of":
        return None
    if _bare(first) in _VERBS or (is_plural(first) and words[-1] != "of"):
        return text
    if words[-1] != "of" or first == "part" or any(map(_is_past, words)) or first.endswith(("able", "ive", "ful")):
        return f"was {text}" if first in _EVENTS else f"is {text}"
    return f"is {'a' if first in _KINDS_OF else 'the'} {text}"


def _is_adverb(word: str) -> bool:
    if word in ("also", "always", "co", "never", "often"):
        return True
    return word.endswith("ly") and look_up(word).is_adverb and not look_up(word).is_adjective


def _is_bare_verb(word: str) -> bool:
    if word in _VERBS:
        return True
    if word.endswith(("s", "ed")) and not word.endswith(("ss", "eed")):
        return False
    entry = look_up(word)
    return entry.is_only_verb and word in entry.verbs if entry.is_known else word.endswith(("ize", "ify", "gulate"))


def _is_third_person(word: str) -> bool:
    """Where it may as well be a plural noun, the verb is likelier: `Ann mentors Bo`."""
    if not word.endswith("s") or word.endswith(_SINGULAR_ENDINGS) or _bare(word) in _NOUNS:
        return False
    if _bare(word) in _VERBS:
        return True
    entry = look_up(word)
    return bool(entry.verbs) if entry.is_known else not _bare(word).endswith(_NOUN_ENDINGS)


def _is_present_participle(word: str) -> bool:
    if not word.endswith("ing") or word in _NOUNS:
        return False
    return word == "following" or (bool(look_up(word).verbs) and not look_up(word).is_noun)


def _is_past(word: str) -> bool:
    if word in _IRREGULAR_PARTICIPLES or word in _IRREGULAR_PASTS:
        return True
    if word.endswith("ed"):
        return not word.endswith("eed") and len(word) > 3
    if word in _VERBS or word.endswith(("s", "ing")):
        return False
    entry = look_up(word)
    return entry.is_only_verb and word not in entry.verbs


def is_plural(name: str) -> bool:
    """Only of a common noun, or a plain phrase that ends in one: `Jaws` and `playing games` are singular."""
    if not name.endswith(("s", "e", "n", "t", "h", "a")) or not name.islower():
        return False
    first, *_ = words = name.split()
    if len(words) > 1 and (first.endswith("ing") or first in _VERBS or not _PREPOSITIONS.isdisjoint(words)):
        return False
    last = words[-1]
    return last in _IRREGULAR_PLURALS or (len(last) > 3 and last.endswith("s") and not last.endswith(_SINGULAR_ENDINGS))


@lru_cache(maxsize=4096)
def _for_plural(template: str) -> str:
    found = re.match(r"(\{head\} (?:\w+ly |also |always |never |often )?)(\w+s)\b", template)
    if not found:
        return template
    return f"{found[1]}{_PLURAL_VERBS.get(found[2]) or _bare(found[2])}{template[found.end() :]}"


def _bare(verb: str) -> str:
    return "have" if verb == "has" else singular(verb)


def singular(word: str) -> str:
    if word.endswith(_SINGULAR_ENDINGS):
        return word
    return re.sub(r"(?<=\w\w)ies$", "y", word) if word.endswith("ies") else re.sub(r"((?<=ss|sh|ch|.x)e)?s$", "", word)


def _third_person(verb: str) -> str:
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    return verb + ("es" if verb.endswith(("ss", "sh", "ch", "x", "o")) else "" if verb.endswith("s") else "s")


def _starts_with_vowel(name: str) -> bool:
    return bool(re.match(r"(?!eu|one\b|u[bcfklrst][aeiou]|uni[^mn])[aeiou]|hour|heir|hono|hones", name.lower()))
