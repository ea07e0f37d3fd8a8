"""A type's entities with their properties, a page at a time. An order or a filter is worked out once."""

import operator
import re
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow.compute as pc

from kgnli.io.errors import InputError, excerpt, suggest
from kgnli.kg.arrays import NO_ID, Ids, distinct
from kgnli.kg.store import Graph
from kgnli.kg.text import concept_name
from kgnli.kg.values import Kind, parse

NAME = ""  # As a column.
UNTYPED = "entity"  # As in the schema.
_COLUMNS = 12
_IN_A_CELL = 3
_SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}


class TypeTable:
    def __init__(self, graph: Graph, name: str) -> None:
        self._graph = graph
        self.members = _members(graph, name)
        self._is_member = np.zeros(len(graph.nodes), bool)
        self._is_member[self.members] = True
        relations = graph.relation[self._is_member[graph.columns["head"]]]
        counts = np.bincount(relations[relations != NO_ID])
        commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
        self.columns = {graph.relations[at]: at for at in commonest[:_COLUMNS]}
        self._hidden = len(commonest) - len(self.columns)
        self._chosen = lru_cache(maxsize=4)(self._choose)

    def page(self, start: int, limit: int, sort: str, descending: bool, column: str, value: str) -> dict[str, Any]:
        """`value` is text that the `column` must hold, or a comparison such as `> 5`."""
        for name in {sort, column} - {NAME} - set(self.columns):
            raise InputError(f"this table has no column {excerpt(name)}", suggest(name, self.columns))
        chosen = self._chosen(sort, descending, column, value.strip())
        return {
            "entities": len(self.members),
            "matches": len(chosen),
            "columns": list(self.columns),
            "columns_left_out": self._hidden,
            "rows": list(map(self._row, chosen[start : start + limit].tolist())),
        }

    def _row(self, node: int) -> dict[str, Any]:
        graph = self._graph
        concept = graph.node_concept[node : node + 1]
        first, stop = (int(graph.head.searchsorted(concept, side)[0]) for side in ("left", "right"))
        own = first + np.flatnonzero(graph.columns["head"][first:stop] == node)
        cells = []
        for relation in self.columns.values():
            tails = graph.columns["tail"][own[graph.relation[own] == relation]]
            cells.append({"items": list(map(self._item, tails[:_IN_A_CELL].tolist())), "total": len(tails)})
        return self._item(node) | {"cells": cells}

    def _item(self, node: int) -> dict[str, Any]:
        graph = self._graph
        is_entity = graph.node_kind[node] == Kind.ENTITY
        return {"name": graph.name_of(node), "id": graph.entity(node).id if is_entity else None}

    def _choose(self, sort: str, descending: bool, column: str, value: str) -> Ids:
        chosen = self._matching(column, value) if value else self.members
        if sort == NAME:
            return chosen[::-1] if descending else chosen
        heads, tails = self._ends(sort)
        numbers = self._graph.nodes["number"].to_numpy()[tails]
        # Nodes are in the order of their names.
        values = numbers if np.isfinite(numbers).mean() > 0.5 else tails.astype(float)
        keys = np.full(len(self._is_member), np.inf)
        np.fmin.at(keys, heads, -values if descending else values)
        return np.asarray(chosen[np.argsort(keys[chosen], kind="stable")])

    def _matching(self, column: str, value: str) -> Ids:
        graph = self._graph
        heads, tails = (self.members, self.members) if column == NAME else self._ends(column)
        comparison = re.fullmatch(r"([<>]=?|=)\s*(.+)", value)
        if comparison and column != NAME:
            parsed = parse(comparison[2])
            is_year = (graph.node_kind[tails] == Kind.DATE).any() and re.fullmatch(r"\d{4}", comparison[2])
            numbers = graph.nodes["number"].to_numpy()[tails]
            if is_year:
                numbers = np.where(
                    np.isnan(numbers), np.nan, 1970 + numbers.astype("M8[s]").astype("M8[Y]").astype(int)
                )
            limit = next((each for each in parsed[1:3] if np.isfinite(each)), None)
            if limit is None:
                raise InputError(f"{excerpt(comparison[2])} is no number or date", "Leave the sign out to find text.")
            return distinct(heads[_SIGNS[comparison[1]](numbers, limit)])
        has_text = np.asarray(pc.match_substring(graph.concepts, concept_name(value) or value))
        return distinct(heads[has_text[graph.node_concept[tails]]])

    def _ends(self, column: str) -> tuple[Ids, Ids]:
        graph = self._graph
        rows = np.flatnonzero((graph.relation == self.columns[column]) & self._is_member[graph.columns["head"]])
        return graph.columns["head"][rows], graph.columns["tail"][rows]


def _members(graph: Graph, name: str) -> Ids:
    types = graph.nodes["types"]
    if name in graph.schema.types:
        return distinct(types.value_parent_indices().filter(pc.equal(types.flatten(), name)).to_numpy())
    is_untyped = np.asarray(types.value_lengths().fill_null(0)) == 0
    is_untyped[graph.columns["head"][graph.relation == NO_ID]] = False  # A fact that is only a sentence.
    return np.flatnonzero(is_untyped & (graph.node_kind == Kind.ENTITY))
