"""The endpoints' spending in the database, so that one cap holds for the workers of all hosts."""

from collections.abc import Callable
from contextlib import closing

from django.db import connections

from evalhub.jobs.models import Spending
from metrics.judge.spending import Ledger, Tokens


class DatabaseLedger(Ledger):
    """For PostgreSQL, whose row lock makes the hosts take turns."""

    def change(self, endpoint: str, change: Callable[[Tokens], Tokens]) -> None:
        table = Spending._meta.db_table
        # On a connection of its own: requests are sent from threads that nothing else cleans up after.
        with closing(connections.create_connection("default")) as own, own.cursor() as cursor:
            cursor.execute(f"INSERT INTO {table} VALUES (%s, 0, 0) ON CONFLICT DO NOTHING", [endpoint])
            cursor.execute("BEGIN")
            cursor.execute(f"SELECT prompt, completion FROM {table} WHERE endpoint = %s FOR UPDATE", [endpoint])
            total = change(Tokens(*cursor.fetchone()))
            cursor.execute(f"UPDATE {table} SET prompt = %s, completion = %s WHERE endpoint = %s", [*total, endpoint])
            cursor.execute("COMMIT")
