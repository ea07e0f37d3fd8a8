"""From rows of cells, as in delimited text or a sheet, to a table: finding the header and checking each row's width."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from kgnli.io.errors import InputError, excerpt
from kgnli.io.flags import bracketed
from kgnli.io.tables.layout import Layout, Record, Table, fold

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Shape:
    columns: list[str]
    roles: Mapping[str, str]
    header_line: int | None
    header: Sequence[str] = ()


def trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def find_header(rows: Sequence[Row], layout: Layout, origin: str) -> Shape | None:
    """The first row that names the most roles. What stands above it is a title, unless it looks like data."""
    named = {*layout.required, *layout.chosen} - set(_positions(layout))
    headers = [[cell.strip() for cell in trimmed(cells)] for _, cells in rows]
    found = [layout.find(header) for header in headers]
    # pandas heads unnamed columns 0, 1, 2, which among other rows of numbers is data.
    numbers = [index for index, header in enumerate(headers) if all(map(str.isdecimal, header))]
    candidates = [index for index, roles in enumerate(found) if named and named <= set(roles)]
    candidates = [index for index in candidates if index not in numbers or len(numbers) == 1 < len(rows)]
    if not candidates:
        return None
    index = max(candidates, key=lambda index: len(found[index]))
    line = rows[index][0]
    header = headers[index]
    if len(found[index]) < 2 and any(map(layout.positional, headers[: index + 1])):
        return None
    if any(map(layout.positional, headers[:index])) and (len(headers[0]) >= len(header) or index > 5):
        remedy = f"Remove the rows above it, or set `header: false`{bracketed('no-header')} if it is data."
        raise InputError("this looks like a header, but has data above it", remedy, file=origin, line=line)
    return _headed(header, line, layout, origin)


def first_row_shape(rows: Sequence[Row], layout: Layout, header: bool | None, origin: str) -> Shape:
    """The shape of a table in which `find_header` found nothing."""
    rows = [row for row in rows if not layout.is_comment(row[1])] or rows
    line = rows[0][0]
    cells = [cell.strip() for cell in trimmed(rows[0][1])]
    names_roles = len(layout.with_columns({}).find(cells)) >= 2 and not all(map(str.isdecimal, cells))
    if header or (header is None and (names_roles or len(_positions(layout)) < len(layout.chosen))):
        return _headed(cells, line, layout, origin)
    fits = [roles for _, cells in rows if (roles := layout.positional(trimmed(cells)))]
    if layout.given:
        columns = _numbered(max(len(trimmed(cells)) for _, cells in rows))
        given = dict(layout.given)
        if not given.keys() >= set(layout.required):  # The roles that are left take the columns that are left.
            left = (role for role in max(fits, key=len, default=layout.required) if role not in given)
            given |= zip(left, [at for at in range(1, len(columns) + 1) if at not in given.values()], strict=False)
        unnamed = replace(layout, names=dict.fromkeys(layout.names, ()), given=given, together=lambda _: {})
        return Shape(columns, unnamed.roles(columns, origin, line), None)
    if fits and not layout.positional(cells):
        cause = f"the row {excerpt(cells)} is neither a known header nor {', '.join(fits[0])} as the rows below"
        remedy = (
            f"Correct the row. If it is a header, give the `columns` option{bracketed('column', 'ROLE=NAME')}; if a "
            "title, remove it."
        )
        raise InputError(cause, remedy, file=origin, line=line)
    if not fits:
        return _headed(cells, line, layout, origin)
    roles = max(fits, key=len)
    columns = _numbered(len(roles))
    return Shape(columns, dict(zip(roles, columns, strict=True)), None)


def grid_table(
    origin: str, kind: str, shape: Shape, layout: Layout, rows: Callable[[], Iterator[Row]], decimal_comma: bool = False
) -> Table:
    """`rows` yields what stands below the header."""
    columns = shape.columns
    width = len(shape.columns)
    needed = 1 + max(columns.index(column) for role, column in shape.roles.items() if role not in layout.omissible)
    first = fold(columns[needed - 1])

    def records() -> Iterator[Record]:
        for line, cells in rows():
            if layout.mend:
                cells = layout.mend(columns, cells)
            if not "".join(cells).strip():
                continue
            if len(cells) < needed or (len(cells) > width and len(trimmed(cells)) > width):
                if layout.is_comment(cells):
                    continue
                cause = f"expected {width} columns, found {len(trimmed(cells))}: {excerpt(cells, 100)}"
                raise InputError(
                    cause, "Add or remove a separator, or quote a cell that holds one.", file=origin, line=line
                )
            record = dict(zip(columns, cells, strict=False))
            # Files that were joined with `cat` repeat their header.
            if shape.header_line and len(cells[needed - 1]) < 40 and fold(cells[needed - 1]) == first:  # noqa: SIM102
                if len(shape.roles) > 1 and all(
                    fold(record.get(name, "")) == fold(name) for name in shape.roles.values()
                ):
                    continue
            yield line, record

    where = f"header on line {shape.header_line}" if shape.header_line else "no header"
    given = layout.given or {}
    return Table(
        origin, f"{kind}, {where}", columns, shape.roles, records, decimal_comma, shape.header_line, given, shape.header
    )


def _headed(header: list[str], line: int, layout: Layout, origin: str) -> Shape:
    layout.roles(header, origin, line)
    columns = [
        name if name and name not in header[:position] else f"column {position + 1}"
        for position, name in enumerate(header)
    ]
    found = layout.find(header)
    return Shape(columns, {role: columns[found[role]] for role in layout.names if role in found}, line, header)


def _positions(layout: Layout) -> list[str]:
    return [role for role, column in (layout.given or {}).items() if isinstance(column, int)]


def _numbered(width: int) -> list[str]:
    return [f"column {position + 1}" for position in range(width)]
