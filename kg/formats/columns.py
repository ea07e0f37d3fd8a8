"""Which of a table's columns hold a fact's parts, as far as their names tell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kgnli.io.tables.layout import Layout, fold

ENDS = ("head", "relation", "tail")
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
DATE = re.compile(r"[12]\d{3}|-?[\d#]{4}[-/][\d#]{1,2}([-/][\d#]{1,2}([T ][\d:.+Z-]+)?)?|\d\d?[./]\d\d?[./]\d{2,4}")

# The ends are sought in pairs, as `source` alone may say where a fact is from, and `start` when it began.
_PAIRS = (
    ("head", "tail"), ("subject", "object"), ("arg1", "arg2"), ("node1", "node2"), ("entity1", "entity2"),
    ("concept1", "concept2"), ("subj", "obj"), ("sub", "obj"), ("source", "target"), ("source", "destination"),
    ("source", "dest"), ("src", "dst"), ("src", "tgt"), ("src", "dest"), ("from", "to"), ("start", "end"),
    ("item", "value"), ("entity", "value"), ("e1", "e2"), ("h", "t"), ("s", "o"), ("x", "y"),
)  # fmt: skip
_RELATIONS = ("relation", "predicate", "pred", "relationship", "rel", "property", "prop", "edge", "r", "p")
_NAME = ("name", "title", "entityname", "nodename")
_LABEL = ("label",)
_BARE = ("", "entity", "node", "concept")
_ID = ("index", "id", "uri", "iri", "nodeid", "entityid")
_TYPE = ("type", "kind", "category", "entitytype", "labels")
NAMES = {
    "head": ("head", "subject", "arg1", "node1", "headentity", "headlabel", "entity1", "concept1", "subj", "source",
             "src", "from", "start", "h", "s"),
    "relation": ("displayrelation", "relation", "predicate", "pred", "relationship", "relationlabel", "relationtype",
                 "relationshiptype", "reltype", "rel", "property", "attribute", "edge", "edgetype", "edgelabel",
                 "metaedge", "interaction", "r", "p", "label", "labele", "type", "kind", "relationid", "predicateid",
                 "propertyid"),
    "tail": ("tail", "object", "arg2", "node2", "tailentity", "taillabel", "entity2", "concept2", "obj", "target",
             "dst", "destination", "to", "end", "t", "o"),
    "weight": ("weight", "score", "confidence"),
    **dict.fromkeys(("head_id", "tail_id", "relation_id", "head_type", "tail_type", "truth", "sentence",
                     "description"), ()),
}  # fmt: skip


def paired_ends(header: Sequence[str]) -> Iterator[dict[str, int]]:
    """Each pair of ends that a header has, best first, with their ids and types."""
    folded = [fold(name) for name in header]
    for stems in _PAIRS:
        head, tail = (_family(folded, role, stem) for role, stem in zip(("head", "tail"), stems, strict=True))
        if head and tail:
            found = head | tail
            # Beside a plain `source` and `target`, a lone `source_id` names the text that the fact was found in.
            if ("head_id" in found) != ("tail_id" in found) and (folded[head["head"]], folded[tail["tail"]]) == stems:
                found = {role: at for role, at in found.items() if not role.endswith("_id")}
            yield found


def _family(folded: Sequence[str], role: str, stem: str) -> dict[str, int]:
    """As `subject`, `subjectLabel` and `subject_type`."""
    name, label, bare, key, kind = (
        next((folded.index(stem + suffix) for suffix in suffixes if stem + suffix in folded), None)
        for suffixes in (_NAME, _LABEL, _BARE, _ID, _TYPE)
    )
    if name is not None and kind is None:
        kind = label
        label = None
    found = [at for at in (name, label, bare, key) if at is not None]
    roles = {role: found[0], f"{role}_id": found[-1] if len(found) > 1 else None, f"{role}_type": kind} if found else {}
    return {each: at for each, at in roles.items() if at is not None}


def _together(header: Sequence[str]) -> dict[str, int]:
    folded = [fold(name) for name in header]
    if folded[-3:] == ["0", "1", "2"] and folded[:-3] in ([], [""], ["unnamed:0"]):  # pandas, with no names to write.
        return dict(zip(ENDS, range(len(header) - 3, len(header)), strict=True))
    if folded[:3:2] == ["x", "y"] and folded[1] not in NAMES["relation"]:  # `x near y` is a fact.
        return {}
    found = next(paired_ends(header), {}) or _of_cypher(header) or _of_sparql(header)
    for stem in _RELATIONS if found and "relation" not in found else ():
        if any(stem + suffix in folded for suffix in (*_NAME, *_LABEL)):
            return found | {role: at for role, at in _family(folded, "relation", stem).items() if "type" not in role}
    return found


def _of_cypher(header: Sequence[str]) -> dict[str, int]:
    """`RETURN a.name, type(r), b.name`, or `RETURN n, r, m`."""
    if list(header) in (["n", "r", "m"], ["n1", "r", "n2"]):
        return dict(zip(ENDS, range(3), strict=True))
    kinds = [at for at, name in enumerate(header) if re.fullmatch(r"(?i)type\(\w+\)|r(el)?\.(type|name|label)", name)]
    nodes: dict[str, list[int]] = {}
    for at, name in enumerate(header):
        found = re.fullmatch(r"([A-Za-z]\w*)\.([A-Za-z]\w*)", name)
        if found and at not in kinds:
            nodes.setdefault(found[1], []).append(at)
    edge = [re.sub(r"(?i)type\(|\)|\..*", "", header[at]) for at in kinds]
    ends = [
        max(places, key=lambda at: header[at].endswith(_NAME)) for node, places in nodes.items() if node not in edge
    ]
    if kinds and not ends and len(header) == 3:
        ends = [at for at in range(3) if at != kinds[0]]
    if len(ends) != 2 or not (kinds or all(header[at].partition(".")[2] in _NAME for at in ends)):
        return {}
    return {"head": ends[0], "tail": ends[1], **({"relation": kinds[0]} if kinds else {})}


def _of_sparql(header: Sequence[str]) -> dict[str, int]:
    """Variables of the user's own choosing: `?a ?b ?c`, or Wikidata's `?film ?filmLabel ?director ?directorLabel`."""
    stems = [fold(name)[:-5] for name in header if re.fullmatch(r"\??\w+Label", name)]
    if not stems and len(header) == 3 and all(re.fullmatch(r"\?\w+", name) for name in header):
        stems = [fold(name) for name in header]
    relations = [stem for stem in stems if stem in _RELATIONS] or stems[1:2] * (len(header) == len(stems) == 3)
    ends = [stem for stem in stems if stem not in relations[:1]]
    folded = [fold(name) for name in header]
    if len(ends) != 2:
        return {}
    found = _family(folded, "head", ends[0]) | _family(folded, "tail", ends[1])
    return found | (_family(folded, "relation", relations[0]) if relations else {})


def _positional(cells: Sequence[str]) -> tuple[str, ...] | None:
    if len(cells) < 3 or fold(cells[1]) in ("relation", "predicate", "relationship"):
        return None
    more = [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in cells[3:]]
    if more and all(DATE.fullmatch(cell) for cell in more) and not (len(more) == 1 and more[0].isdecimal()):
        return (*ENDS, *(f"date {at + 1}" for at in range(len(more))))
    if len(more) == 1 and (NUMBER.fullmatch(more[0]) or more[0].lower() in ("true", "false")):
        return (*ENDS, "weight")
    return None if more else ENDS


TRIPLES = Layout(
    NAMES, ENDS, _positional, tuple(role for role in NAMES if role not in ENDS), together=_together, has_comments=True
)
# A list of edges that names no relation, as Gephi's and GraphRAG's.
LINKS = replace(TRIPLES, required=("head", "tail"), positional=lambda _: None)
SENTENCES = Layout(
    {"sentence": ("sentence", "fact", "facts", "genericsentence", "statement", "text"), "weight": NAMES["weight"]},
    required=("sentence",),
    positional=lambda _: None,
    omissible=("weight",),
)
