"""What a question's query is known to hold. It tells the right query from one that has the right answers by luck."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgnli.kg.text import relation_key, relation_words
from kgnli.kg.values import Kind
from kgnli.retrieval.answers.comparison import comparable
from kgnli.retrieval.answers.parser import Parser, Prepared
from kgnli.retrieval.answers.roles import Role
from kgnli.retrieval.answers.search import Scores
from kgnli.retrieval.facts import Answer

_COST = 0.2
_SURPRISE = 1.2
_FROM_SQL = {
    r"^SELECT (DISTINCT )?COUNT\(": (Role.COUNT, Role.COUNT_OF),
    r"^SELECT (DISTINCT )?SUM\(": (Role.SUM,),
    r"^SELECT (DISTINCT )?AVG\(": (Role.AVERAGE,),
    r"MAX\(|ORDER BY [^(]* DESC LIMIT": (Role.MAXIMUM, Role.GREATEST),
    r"MIN\(|ORDER BY [^(]*(?<!DESC) LIMIT": (Role.MINIMUM, Role.LEAST),
    r"ORDER BY COUNT\([^)]*\) DESC LIMIT": (Role.MOST,),
    r"ORDER BY COUNT\([^)]*\)( ASC)? LIMIT": (Role.FEWEST,),
    r"\bNOT\b|EXCEPT|<>|!=": (Role.NOT,),
    r"\bOR\b|UNION| IN \(['\d]": (Role.OR,),
    r"HAVING COUNT": (Role.COUNTED,),
    r"BETWEEN": (Role.BETWEEN,),
    r" >=? ['\d-]": (Role.MORE, Role.AT_LEAST, Role.BETWEEN),
    r" <=? ['\d-]": (Role.LESS, Role.AT_MOST, Role.BETWEEN),
    r" >= ['\d-]": (Role.AT_LEAST, Role.BETWEEN),
    r" > ['\d-]": (Role.MORE, Role.BETWEEN),
    r" = \d": (Role.EQUAL,),
    r" >=? \(SELECT AVG": (Role.ABOVE_AVERAGE,),
    r" <=? \(SELECT AVG": (Role.BELOW_AVERAGE,),
}
_OPERATORS = sorted({role for roles in _FROM_SQL.values() for role in roles} | {Role.WHETHER})


class Hints(NamedTuple):
    relations: Sequence[str] = ()
    values: Sequence[Answer] = ()
    roles: Sequence[Sequence[Role]] = ()  # One of each.
    types: Sequence[str] = ()


def hints_in(sql: str) -> Hints:
    tables = re.findall(r'(?:FROM|JOIN) "([^"]+)"', sql)
    rest = re.sub(r'(FROM|JOIN|AS) "[^"]+"|"[^"]+"\.|ORDER BY(?!.*LIMIT).*$', "", sql)
    rest = re.sub(r'"[^"]+" = "[^"]+"|LIMIT 1', "", rest)
    texts = re.findall(r"'([^']*)'", rest)
    numbers = re.findall(r" (-?\d[\d.]*)", re.sub(r"'[^']*'|\"[^\"]*\"", "", rest))
    roles = [roles for pattern, roles in _FROM_SQL.items() if re.search(pattern, sql)]
    return Hints(sorted(set(re.findall(r'"([^"]+)"', rest))), sorted({*texts, *numbers}), roles, tables)


def _key(name: str) -> str:
    return relation_key(relation_words(name)).replace("ies", "y").replace("s", "")


def hinted_scores(prepared: Prepared, parser: Parser, hints: Hints) -> Scores:
    """Scores under which the hints stand in for the question's words."""
    graph = parser.graph
    question, _, chosen, moves = prepared
    roles = moves.parts[:, :, 0]
    has_step = moves.step >= 0
    relation = np.array([_key(each.name) for each in graph.predicates])[graph.arc[moves.step] // 2]
    wanted = [has_step & (relation == key) for key in dict.fromkeys(map(_key, hints.relations))]
    is_wanted = np.any([np.zeros(len(roles), bool), *wanted], axis=0)
    is_hinted_type = np.append(np.isin(list(map(_key, graph.types)), list(map(_key, hints.types))), False)
    is_open = graph.exits[np.flatnonzero(is_hinted_type)].any(axis=0)
    is_join = has_step & is_open[moves.step] & is_hinted_type[graph.step_type[moves.step]]
    is_join &= graph.from_kind[moves.step] == Kind.ENTITY
    is_other_type = np.isin(moves.parts[:, 0, 1], chosen.first_type + np.flatnonzero(~is_hinted_type[chosen.types]))
    of_type = np.array([*map(_key, graph.types), ""])
    started = of_type[
        np.append(chosen.types, -1)[np.where(moves.role == Role.TYPE, moves.parts[:, 0, 1] - chosen.first_type, -1)]
    ]
    for key in dict.fromkeys(map(_key, hints.types)):
        is_link = np.array([len(each) > 3 and each in key and key not in of_type for each in relation], bool)
        is_left = graph.exits[np.flatnonzero(of_type == key)].any(axis=0)[moves.step] & (
            graph.to_kind[moves.step] != Kind.ENTITY
        )
        wanted.append(
            (started == key) | (has_step & (is_link | is_left | (of_type[graph.step_type[moves.step]] == key)))
        )
    anchors = [comparable([graph.name_of(int(each.nodes[0]))]) for each in question.mentions]
    anchors += [comparable([question.written(each.tokens), each.number or 0]) for each in question.quantities]
    values = []
    for value in comparable(hints.values):
        values.append(np.isin(moves.parts[:, :, 2], [at for at, own in enumerate(anchors) if value in own]).any(axis=1))
    is_value = np.any([np.zeros(len(roles), bool), *values], axis=0)
    operators = [np.isin(roles, own).any(axis=1) for own in hints.roles]
    expected = {role for own in hints.roles for role in own}
    surprises = np.isin(roles, [role for role in _OPERATORS if role not in expected]).sum(axis=1)
    surprises += has_step & ~is_wanted & ~is_join
    surprises += (moves.role == Role.NAMED) & ~is_value
    surprises += is_other_type & (moves.role == Role.TYPE)
    surprises += moves.role == Role.EMPTY_SET
    own = -_COST * (moves.role < Role.NOTHING) - _SURPRISE * surprises
    explained = np.array([*wanted, *values, *operators, np.zeros(len(roles))], np.float32).T
    need = np.array([1] * len(wanted) + [2] * (len(values) + len(operators)) + [0], np.float32)
    return Scores(own, explained, need)


def score_of(moves: Sequence[int], scores: Scores) -> float:
    rows = list(moves)
    return float(scores.own[rows].sum() + (scores.explained[rows].max(axis=0) - 1) @ scores.need)
