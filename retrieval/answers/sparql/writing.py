"""A query of the algebra as SPARQL, for the RDF that `rdf.py` writes."""

import re
from itertools import count
from math import isfinite

from kgnli.kg.values import Kind
from kgnli.retrieval.answers import algebra as q
from kgnli.retrieval.answers.sparql.rdf import MAIN_TYPE, PREFIXES, Terms, declarations, ordered_literal

_AGGREGATES = {"sum": "SUM", "average": "AVG", "greatest": "MAX", "least": "MIN"}


def sparql_for(query: q.Query, terms: Terms) -> str:
    """It selects `?answer`, or is an ASK."""
    body = _Writer(terms).query(query)
    used = {prefix: iri for prefix, iri in PREFIXES.items() if re.search(rf"\b{prefix}:", body)}
    return "\n".join([*declarations(used), body])


class _Writer:
    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._graph = terms.graph
        self._numbers = count(1)

    def query(self, query: q.Query) -> str:
        pattern = self._pattern(query.of, "?x")
        if query.step is not None:
            values = f"SELECT DISTINCT ?x ?value WHERE {{ {pattern} {self._valued('?x', query.step, '?value')} }}"
            return (
                f"SELECT ({_AGGREGATES[query.ending]}(?value) AS ?answer) WHERE {{ {values} }} HAVING (COUNT(?value) "
                "> 0)"
            )
        if query.ending == "whether":
            return f"ASK {{ {pattern} }}"
        if query.ending == "count":
            return f"SELECT (COUNT(DISTINCT ?x) AS ?answer) WHERE {{ {pattern} }}"
        return (
            f"SELECT DISTINCT (COALESCE(?name, ?x) AS ?answer) WHERE {{ {pattern} OPTIONAL {{ ?x rdfs:label ?name }} }}"
        )

    def _pattern(self, tree: q.Set, own: str) -> str:
        match tree:
            case q.OfType(kind):
                return f"{own} a {self._terms.types[kind]} ."
            case q.Targets(step):
                return self._edge(self._variable(), step, own)
            case q.Named(nodes):
                return f"VALUES {own} {{ {' '.join(map(self._terms.node, nodes.tolist()))} }}"
            case q.Within():
                return self._within(tree, own)
            case q.Follow(of, step, apart_from):
                before = self._variable()
                others = "" if apart_from is None else f" MINUS {{ {self._pattern(apart_from, own)} }}"
                return f"{self._pattern(of, before)} {self._edge(before, step, own)}{others}"
            case q.Except(of, among):
                return f"{self._pattern(among, own)} MINUS {{ {self._pattern(of, own)} }}"
            case q.Both(of, other):
                return f"{{ {self._pattern(of, own)} }} {{ {self._pattern(other, own)} }}"
            case q.Either(of, other):
                return f"{{ {self._pattern(of, own)} }} UNION {{ {self._pattern(other, own)} }}"
            case q.Extreme(of, step, is_greatest):
                value = self._variable()
                return self._at_extreme(
                    f"{self._pattern(of, own)} {self._valued(own, step, value)}", value, is_greatest
                )
            case q.ByCount():
                return self._by_count(tree, own)

    def _within(self, tree: q.Within, own: str) -> str:
        value = self._variable()
        kind = self._graph.from_kind[tree.step]
        edges = f"{self._edge(value, tree.step, own)} {_of_kind(value, kind)}"
        if isinstance(tree.interval, q.Interval):
            return f"{edges} {_in_interval(value, tree.interval, kind)}"
        mean = self._variable()
        sign = ">" if tree.interval == "above" else "<"
        return f"{{ SELECT (AVG({value}) AS {mean}) WHERE {{ {edges} }} }} {edges} FILTER ({value} {sign} {mean})"

    def _by_count(self, tree: q.ByCount, own: str) -> str:
        before = self._variable()
        total = self._variable()
        edges = f"{self._pattern(tree.of, before)} {self._edge(before, tree.step, own)}"
        if tree.among is not None:
            edges = f"{self._pattern(tree.among, own)} OPTIONAL {{ {edges} }}"
        counts = f"{{ SELECT {own} (COUNT(DISTINCT {before}) AS {total}) WHERE {{ {edges} }} GROUP BY {own} }}"
        if isinstance(tree.count, q.Interval):
            return f"{counts} {_in_interval(total, tree.count, Kind.NUMBER)}"
        return self._at_extreme(counts, total, tree.count == "most")

    def _at_extreme(self, pattern: str, value: str, is_greatest: bool) -> str:
        best = self._variable()
        extreme = f"SELECT ({'MAX' if is_greatest else 'MIN'}({value}) AS {best}) WHERE {{ {pattern} }}"
        return f"{{ {extreme} }} {{ {pattern} }} FILTER ({value} = {best})"

    def _valued(self, source: str, step: int, value: str) -> str:
        return f"{self._edge(source, step, value)} {_of_kind(value, self._graph.to_kind[step])}"

    def _edge(self, source: str, step: int, target: str) -> str:
        graph = self._graph
        predicate, is_back = divmod(graph.arc[step], 2)
        head, tail = (target, source) if is_back else (source, target)
        typed = f" {target} {MAIN_TYPE} {self._terms.types[graph.step_type[step]]} ." if graph.is_filtered[step] else ""
        return f"{head} {self._terms.predicates[predicate]} {tail} .{typed}"

    def _variable(self) -> str:
        return f"?x{next(self._numbers)}"


def _of_kind(value: str, kind: int) -> str:
    return f"FILTER (DATATYPE({value}) = xsd:dateTime)" if kind == Kind.DATE else f"FILTER isNumeric({value})"


def _in_interval(value: str, interval: q.Interval, kind: int) -> str:
    ends = ((">" + "=" * interval.has_low, interval.low), ("<" + "=" * interval.has_high, interval.high))
    return (
        f"FILTER ({' && '.join(f'{value} {sign} {ordered_literal(end, kind)}' for sign, end in ends if isfinite(end))})"
    )
