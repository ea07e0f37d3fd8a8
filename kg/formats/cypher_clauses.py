"""CREATE, MERGE, SET, UNWIND, and MATCH by labels and equal properties, on GraphGlot's syntax trees."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from kgnli.kg.formats.cells import plain
from kgnli.kg.formats.networks import Link

Tree = Any
Row = dict[str, Any]  # The variables' values.

# Nodes of the tree that stand for their one child.
_WRAPPER = re.compile(
    r"\w*(ValueExpression|Term|Factor|Primary|Test)|BindingVariableReference|ListValueConstructor\w*"
    r"|_?(Date|Time|Local|Zoned)\w*"
)
_EDGE = re.compile(r"(Insert|Full|Abbreviated)Edge(PointingLeft|PointingRight|[A-Z]\w*)(?<!Pattern)")


class NotReadError(Exception):
    """What a statement does that we cannot follow."""


@dataclass(eq=False)
class _Element:
    labels: list[str]
    properties: dict[str, Any]
    ends: tuple["_Element", "_Element"] | None = None  # Of a relationship.


@dataclass
class _Part:
    """A node or a relationship of a pattern."""

    variable: str | None
    labels: list[str]
    properties: dict[str, Tree]
    direction: str | None = None


@dataclass
class Script:
    _nodes: list[_Element] = field(default_factory=list)
    _edges: list[_Element] = field(default_factory=list)
    _by_property: dict[tuple[str, str], list[_Element]] = field(default_factory=dict)

    @property
    def nodes(self) -> dict[str, dict[str, Any]]:
        """APOC labels its nodes for its own use."""
        return {
            str(at): node.properties | {"~label": [each for each in node.labels if each != "UNIQUE IMPORT LABEL"]}
            for at, node in enumerate(self._nodes)
        }

    @property
    def links(self) -> list[Link]:
        ids = {node: str(at) for at, node in enumerate(self._nodes)}
        edges = ((each, each.ends) for each in self._edges if each.ends)
        return [Link(ids[start], ids[end], each.properties, each.labels[0]) for each, (start, end) in edges]

    def run(self, trees: list[Tree]) -> None:
        clauses = list(
            _outermost(
                trees,
                r"\w+Clause|\w*(Match|For|Set|Delete|Remove|Call\w*|With|Filter|Let|Load\w*|Return|Page)Statement",
            )
        )
        names = [_kind(each) for each in clauses]
        # A query to look at the graph, or to empty it first, or APOC's tidying up.
        if not any(
            name in ("CreateClause", "MergeClause", "SetStatement") or "Call" in name or "Load" in name
            for name in names
        ):
            if "DeleteStatement" in names and self._nodes:
                raise NotReadError("deletes")
            return
        rows: list[Row] = [{}]
        for clause in clauses:
            rows = [after for row in rows for after in self._clause(clause, row)]

    def _clause(self, clause: Tree, row: Row) -> list[Row]:
        match _kind(clause):
            case "CreateClause":
                for pattern in _outermost(clause, "InsertPathPattern"):
                    row = self._create(_parts(pattern), row)
                return [row]
            case "MergeClause":
                parts = _parts(clause.path_pattern)
                found = self._match(parts, row)
                rows = found or [self._create(parts, row)]
                for each in rows:
                    self._set(clause.on_match_set if found else clause.on_create_set, each)
                return rows
            case "SimpleMatchStatement":
                return self._where(clause, row)
            case "ForStatement":
                items = _value(clause.for_item.for_item_source, row) or []
                return [row | {_name(clause.for_item.for_item_alias): item} for item in items]
            case "SetStatement":
                self._set(clause, row)
                return [row]
            case "ReturnStatement" | "OrderByAndPageStatement":
                return [row]
            case kind if "With" in kind and not _any(clause, r"\w*(Where|Alias|Limit|Offset|Function)\w*"):
                return [row]
        raise NotReadError(f"has a {re.sub('(Cypher|Simple|Statement|Clause)', '', _kind(clause)).upper()} clause")

    def _where(self, clause: Tree, row: Row) -> list[Row]:
        rows = [row]
        for pattern in _outermost(clause, "PathPattern"):
            rows = [after for before in rows for after in self._match(_parts(pattern), before)]
        for where in _outermost(clause, r"\w*WhereClause"):
            rows = [each for each in rows if _holds(where, each)]
        return rows

    def _create(self, parts: list[_Part], row: Row) -> Row:
        row = dict(row)
        elements = []
        for part in parts:
            element = row.get(part.variable or "") if part.direction is None else None
            if not isinstance(element, _Element):
                element = _Element(list(part.labels), {})
                (self._edges if part.direction else self._nodes).append(element)
                self._update(element, {key: _value(tree, row) for key, tree in part.properties.items()})
            row[part.variable or ""] = element
            row.pop("", None)
            elements.append(element)
        for at in range(1, len(parts), 2):
            if not elements[at].labels:
                raise NotReadError("creates a relationship with no type")
            ends = elements[at - 1], elements[at + 1]
            elements[at].ends = ends[::-1] if parts[at].direction == "PointingLeft" else ends
        return row

    def _match(self, parts: list[_Part], row: Row) -> list[Row]:
        paths = [(self._bound(parts[0], node, row), node) for node in self._fitting(parts[0], row, self._nodes)]
        for edge_part, part in zip(parts[1::2], parts[2::2], strict=True):
            longer = []
            for own, node in paths:
                for edge in self._fitting(edge_part, own, [each for each in self._edges if node in (each.ends or ())]):
                    start, end = edge.ends or (node, node)
                    allowed = {"PointingRight": [(start, end)], "PointingLeft": [(end, start)]}
                    ways = allowed.get(edge_part.direction or "", [(start, end), (end, start)])
                    for far in self._fitting(part, own, [far for near, far in ways if near is node]):
                        longer.append((self._bound(part, far, self._bound(edge_part, edge, own)), far))
            paths = longer
        return [own for own, _ in paths]

    def _fitting(self, part: _Part, row: Row, among: list[_Element]) -> list[_Element]:
        wanted = {key: plain(_value(tree, row)) for key, tree in part.properties.items()}
        bound = row.get(part.variable or "")
        if bound is not None:
            among = [bound] if among is self._nodes or bound in among else []
        elif wanted and among is self._nodes:
            among = list(dict.fromkeys(self._by_property.get(next(iter(wanted.items())), ())))
        return [
            each
            for each in among
            if (each.ends is None) == (part.direction is None) and set(part.labels) <= set(each.labels)
            if all(plain(each.properties.get(key)) == text for key, text in wanted.items())
        ]

    @staticmethod
    def _bound(part: _Part, element: _Element, row: Row) -> Row:
        return row | {part.variable: element} if part.variable else row

    def _set(self, tree: Tree, row: Row) -> None:
        for item in _outermost(tree, r"\w*Set\w+Item"):
            element = row.get(_name(item.binding_variable_reference))
            if not isinstance(element, _Element):
                raise NotReadError("sets something on an unknown variable")
            if _kind(item) == "SetLabelItem":
                element.labels.append(_name(item.label_name))
            elif _kind(item) == "SetPropertyItem":
                self._update(element, {_name(item.property_name): _value(item.value_expression, row)})
            else:
                values = _value(item.map_expression, row) if hasattr(item, "map_expression") else _map(item, row)
                if "Append" not in _kind(item):
                    element.properties.clear()
                self._update(element, values or {})

    def _update(self, element: _Element, properties: dict[str, Any]) -> None:
        element.properties.update(properties)
        for key, value in properties.items():
            self._by_property.setdefault((key, plain(value)), []).append(element)


def _kind(tree: Tree) -> str:
    return type(tree).__name__


def _outermost(tree: Tree, kinds: str) -> Iterator[Tree]:
    """The trees of these kinds within it, in the script's order."""
    for child in tree if isinstance(tree, list) else tree.children() if tree is not None else ():
        if re.fullmatch(kinds, _kind(child)):
            yield child
        else:
            yield from _outermost(child, kinds)


def _any(tree: Tree, kinds: str) -> bool:
    return next(_outermost(tree, kinds), None) is not None


def _name(tree: Tree) -> str:
    return str(next(_outermost([tree], "Identifier")).name)


def _parts(pattern: Tree) -> list[_Part]:
    if _any(pattern, r"\w*(Quantifi|Parenthesized\w*Path|Union|LabelNegation)\w*"):
        raise NotReadError("has a pattern of more than plain nodes and relationships")
    found = []
    for element in _outermost(pattern, rf"(Insert)?NodePattern|{_EDGE.pattern}"):
        edge = _EDGE.fullmatch(_kind(element))
        variable = next(map(_name, _outermost(element, "ElementVariableDeclaration")), None)
        labels = list(map(_name, _outermost(element, "LabelName")))
        pairs = _outermost(element, "PropertyKeyValuePair")
        found.append(
            _Part(
                variable, labels, {_name(each.property_name): each.value_expression for each in pairs}, edge and edge[2]
            )
        )
    return found


def _map(tree: Tree, row: Row) -> dict[str, Any]:
    pairs = _outermost(tree, "Field|PropertyKeyValuePair")
    return {_name(each): _value(each.value_expression, row) for each in pairs}


def _value(tree: Tree, row: Row) -> Any:
    kind = _kind(tree)
    children = list(tree.children())
    if kind.endswith("Literal") and not children:
        value = getattr(tree, "value", None)
        return value if value is None or isinstance(value, bool) else str(value)
    if kind == "Identifier":
        return row.get(tree.name)
    if kind == "PropertyReference":
        value = _value(tree.property_source, row)
        for name in _outermost(tree.property_name, "Identifier"):
            holder = value.properties if isinstance(value, _Element) else value
            value = holder.get(name.name) if isinstance(holder, dict) else None
        return value
    if kind == "RecordConstructor":
        return _map(tree, row)
    if kind.startswith("ListValueConstructorByEnumeration"):
        return [_value(item, row) for items in children for item in items.children()]
    if len(children) == 1 and _WRAPPER.fullmatch(kind) and not getattr(tree, "not_", False):
        value = _value(children[0], row)
        return f"-{value}" if getattr(getattr(tree, "sign", None), "value", "") == "-" else value
    raise NotReadError("computes a value")


def _holds(tree: Tree, row: Row) -> bool:
    """Only equalities, joined by AND."""
    children = list(tree.children())
    if _kind(tree) == "ComparisonPredicate" and tree.comparison_predicate_part_2.comp_op.name == "EQUALS":
        sides = tree.comparison_predicand, tree.comparison_predicate_part_2.comparison_predicand
        left, right = (plain(_value(side, row)) for side in sides)
        return bool(left) and left == right
    is_plain = len(children) == 1 and re.fullmatch(r"\w*WhereClause|Boolean\w+", _kind(tree))
    if (is_plain or _kind(tree) == "BooleanTerm") and not getattr(tree, "not_", False):
        return all(_holds(child, row) for child in children)
    raise NotReadError("matches by more than equal properties")
