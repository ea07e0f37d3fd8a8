"""A database behind a SQLAlchemy URL. Its password is never stored, logged or shown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from kgnli.io.errors import InputError
from kgnli.io.extras import needing_extra
from kgnli.kg.formats.base import Reading
from kgnli.kg.formats.relational.mapping import relational_edges
from kgnli.kg.formats.relational.tables import DataTable, ForeignKey, text_columns

_AT_ONCE = 65_536
_OF_THE_SYSTEM = ("information_schema", "INFORMATION_SCHEMA", "sys")
_WITH_SCHEMAS = ("postgresql", "mssql")  # Elsewhere, the other schemas are other databases.


@dataclass(frozen=True)
class Database:
    url: str = field(repr=False)

    @property
    def name(self) -> str:
        found = re.fullmatch(r"[^@]*/([\w.-]+)", self.url.partition("?")[0].rpartition("@")[2])
        return found[1].partition(".")[0] if found else "database"

    def __str__(self) -> str:
        return f"the {re.split('[+:]', self.url)[0]} database '{self.name}'"

    def edges(self, reading: Reading) -> Iterator[pa.RecordBatch]:
        with needing_extra("sql"):
            import sqlalchemy

        # Outside the handler, so that the error does not hold the driver's, which may quote the URL.
        tables = None
        try:
            url = sqlalchemy.make_url(self.url)
            engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
            with engine.connect() as connection:
                tables = list(self._tables(connection, reading))
        except InputError:
            raise
        except ModuleNotFoundError as error:
            cause = f"its driver, {error.name}, is not installed"
        except Exception as error:  # Each driver has its own kinds.
            cause = self._without_secrets(str(getattr(error, "orig", error)))
        if tables is None:
            remedy = "Check the URL, as in postgresql://user:password@host/name, with any @ in a password as %40."
            raise InputError(f"it cannot be read ({' '.join(cause.split())[:300]})", remedy, file=self)
        yield from relational_edges(tables, reading)

    def _without_secrets(self, message: str) -> str:
        """Any part of the credentials, since a password with an @ in it is taken for a host."""
        credentials, _, rest = self.url.partition("://")[2].rpartition("@")
        secrets = [credentials.partition(":")[2], *re.findall(r"(?i)(?:password|pwd|token|secret)=([^&;]+)", rest)]
        parts = {
            part for each in secrets for form in (each, unquote(each)) for part in (form, *re.split("[@:/]", form))
        }
        for part in sorted(filter(None, parts), key=len, reverse=True):
            message = message.replace(part, "***")
        return message

    def _tables(self, connection: Any, reading: Reading) -> Iterator[DataTable]:
        import sqlalchemy

        if connection.dialect.name == "postgresql":
            connection = connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        inspector = sqlalchemy.inspect(connection)
        others = inspector.get_schema_names() if connection.dialect.name in _WITH_SCHEMAS else []
        metadata = sqlalchemy.MetaData()
        for schema in [
            None,
            *(each for each in others if each not in (inspector.default_schema_name, *_OF_THE_SYSTEM)),
        ]:
            metadata.reflect(connection, schema)
            for view in inspector.get_view_names(schema):
                reading.pass_over("view or virtual table", view)
        for name, table in sorted(metadata.tables.items()):
            keys = [
                ForeignKey(
                    tuple(each.parent.name for each in key.elements),
                    key.referred_table.fullname,
                    tuple(each.column.name for each in key.elements),
                )
                for key in table.foreign_key_constraints
            ]
            primary = tuple(str(column.name) for column in table.primary_key)
            rows = connection.execute(sqlalchemy.select(table).order_by(*table.primary_key))
            columns = text_columns(list(map(str, rows.keys())), rows.partitions(_AT_ONCE), name, reading)
            yield DataTable(str(name), str(self), columns, primary, sorted(keys))
