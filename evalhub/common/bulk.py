"""Inserting many rows quickly, in SQLite and in PostgreSQL."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from django.db import connection, models, transaction

_ROWS_AT_ONCE = 10_000


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert plain tuples. `bulk_create` builds an object for each row, which takes most of a large upload's time.

    Iterating over `rows` must not query the database.
    """
    quote = connection.ops.quote_name
    table = quote(model._meta.db_table)
    names = ", ".join(quote(column) for column in columns)
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            # Django's cursor holds on to every row of one call.
            placeholders = ", ".join(["%s"] * len(columns))
            remaining = iter(rows)
            while chunk := list(islice(remaining, _ROWS_AT_ONCE)):
                cursor.executemany(f"INSERT INTO {table} ({names}) VALUES ({placeholders})", chunk)
            return
        with connection.wrap_database_errors, cursor.copy(f"COPY {table} ({names}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    transaction.on_commit(lambda: _analyse_if_grown(table), robust=True)


def _analyse_if_grown(table: str) -> None:
    """Until autovacuum comes by, PostgreSQL would plan joins for a small table, at quadratic cost on a large one."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT reltuples <= 0 OR pg_relation_size(oid) > 2.0 * relpages * current_setting('block_size')::int "
            "FROM pg_class WHERE oid = %s::regclass",
            [table],
        )
        if cursor.fetchone() == (True,):
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")
