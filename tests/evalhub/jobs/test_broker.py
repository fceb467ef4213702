import sqlite3
from contextlib import closing

from kombu import Connection

from evalhub.jobs.celery_app import app


def test_the_embedded_broker_keeps_order_and_no_delivered_message(tmp_path):
    path = tmp_path / "broker.sqlite3"

    def stored():
        with closing(sqlite3.connect(path)) as database:
            return database.execute("SELECT count(*) FROM kombu_message").fetchone()[0]

    # As kombu's own transport leaves it.
    with Connection(f"sqla+sqlite:///{path}") as connection, connection.SimpleQueue("models") as queue:
        for number in range(4):
            queue.put(number)
        queue.get_nowait().ack()
    assert stored() == 4

    with app.connection_for_read(f"sqlite:///{path}") as connection, connection.SimpleQueue("models") as queue:
        assert stored() == 3
        assert [queue.get(timeout=5).payload for _ in range(2)] == [1, 2]
        assert stored() == 1
