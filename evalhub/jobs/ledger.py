"""The endpoints' spending in the database, so that one cap holds for the workers of all hosts."""

from collections.abc import Callable
from contextlib import closing

from django.db import connections

from evalhub.jobs.models import Spending
from metrics.judge.spending import Tokens


def change_in_database(name: str, change: Callable[[Tokens], Tokens]) -> None:
    """On a connection of its own: requests are sent from threads that nothing else cleans up after."""
    table = Spending._meta.db_table
    with closing(connections.create_connection("default")) as own, own.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} VALUES (%s, 0, 0) ON CONFLICT DO NOTHING", [name])
        cursor.execute("BEGIN")
        cursor.execute(f"SELECT prompt, completion FROM {table} WHERE endpoint = %s FOR UPDATE", [name])
        cursor.execute(
            f"UPDATE {table} SET prompt = %s, completion = %s WHERE endpoint = %s", [*change(cursor.fetchone()), name]
        )
        cursor.execute("COMMIT")
