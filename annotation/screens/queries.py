"""The statements that every answer runs while its campaign is locked.

They are SQL because the ORM takes far longer to build them than the database to run them, and all raters wait
meanwhile. Measured as CPU time on SQLite, a whole answer takes 1.2 ms with them and 5.6 ms with their ORM equivalents,
each of which is 2 to 28 times as slow. The 200 raters of docs/speed.md send 100 answers a second, so the ORM would keep
the campaign locked nearly half of the time. Whatever runs less often, or outside the lock, uses the ORM.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection, models
from django.utils import timezone

from annotation.models import Assignment, Campaign, Rater, Screen, Visit


class _Statement(NamedTuple):
    sql: str
    values: list[Any]


# The writes that wait for the end of `writes_together`. None outside it.
_waiting_writes: ContextVar[list[_Statement] | None] = ContextVar("waiting_writes", default=None)


def _adapted(values: Iterable[object]) -> list[Any]:
    adapt = connection.ops.adapt_datetimefield_value
    return [adapt(value) if isinstance(value, datetime) else value for value in values]


def _read(sql: str, values: Iterable[object]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, _adapted(values))
        return list(cursor.fetchall())


def _write(sql: str, values: Iterable[object]) -> None:
    waiting = _waiting_writes.get()
    if waiting is not None:
        waiting.append(_Statement(sql, _adapted(values)))
        return
    with connection.cursor() as cursor:
        cursor.execute(sql, _adapted(values))


@contextmanager
def writes_together() -> Iterator[None]:
    """On PostgreSQL, this file's writes wait and go in one round trip: before any other statement, or at the end."""
    if connection.vendor != "postgresql":
        yield
        return
    waiting: list[_Statement] = []

    def flush() -> None:
        if not waiting:
            return
        sql = "; ".join(statement.sql for statement in waiting)
        values = [value for statement in waiting for value in statement.values]
        waiting.clear()
        with connection.cursor() as cursor:
            cursor.execute(sql, values)

    def flush_first(execute: Callable[..., object], *arguments: object) -> object:
        flush()
        return execute(*arguments)

    token = _waiting_writes.set(waiting)
    try:
        with connection.execute_wrapper(flush_first):
            yield
        flush()
    finally:
        _waiting_writes.reset(token)


def _database_values(row: models.Model, names: Collection[str]) -> list[object]:
    fields: list[Any] = [row._meta.get_field(name) for name in names]
    return [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]


def insert_values(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Insert rows whose values are already in the database's form."""
    names = ", ".join(f'"{column}"' for column in columns)
    placeholders = ", ".join(["%s"] * len(columns))
    for row in rows:
        _write(f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({placeholders})", row)


def insert(row: models.Model) -> None:
    """Insert a row that already has its key."""
    columns = [field.attname for field in row._meta.concrete_fields]
    insert_values(type(row), columns, [_database_values(row, columns)])


def update(row: models.Model, **values: object) -> None:
    """Change these fields, both of the object and in the database."""
    vars(row).update(values)
    changes = ", ".join(f'"{column}" = %s' for column in values)
    _write(f"UPDATE {row._meta.db_table} SET {changes} WHERE id = %s", _database_values(row, [*values, "id"]))


class Locked(NamedTuple):
    """What is read while the lock is taken, to save a round trip."""

    state: str
    leases_lapsed: bool


def lock(campaign: Campaign) -> Locked:
    """One request at a time changes a campaign's slots, or two raters could be given the last."""
    sql = (
        "SELECT state, EXISTS (SELECT 1 FROM annotation_assignment WHERE campaign_id = %s AND held_until < %s) "
        "FROM annotation_campaign WHERE id = %s"
    )
    # On SQLite, the transaction has locked the whole database.
    if connection.features.has_select_for_update:
        sql += " FOR NO KEY UPDATE"
    rows = _read(sql, [campaign.pk, timezone.now(), campaign.pk])
    if not rows:
        raise Campaign.DoesNotExist
    return Locked(*rows[0])


def find_visit(campaign: Campaign, rater_key: str, visit_key: str) -> Visit | None:
    """A visit and its rater, with only the fields that handing out needs."""
    rows = _read(
        "SELECT visit.id, visit.answered, rater.id, rater.excluded, rater.handed, rater.place "
        "FROM annotation_rater rater JOIN annotation_visit visit ON visit.rater_id = rater.id "
        "WHERE rater.pool_id = %s AND rater.key = %s AND visit.key = %s",
        [campaign.pool_id, rater_key, visit_key],
    )
    if not rows:
        return None
    visit_id, answered, rater_id, excluded, handed, place = rows[0]
    rater = Rater(rater_id, excluded=bool(excluded), handed=handed, place=place)
    return Visit(visit_id, answered=answered, rater=rater)


def unanswered(campaign: Campaign, rater: Rater) -> list[Assignment]:
    """A rater's held and lapsed assignments, with only the fields that an unanswered one can have."""
    rows = _read(
        'SELECT own.id, own.number, own."order", own.check_of, own.handed, own.held_until, '
        "screen.id, screen.position, screen.place, screen.outputs "
        "FROM annotation_assignment own LEFT JOIN annotation_task screen ON screen.id = own.task_id "
        "WHERE own.rater_id = %s AND own.finished IS NULL",
        [rater.pk],
    )
    return [
        Assignment(
            UUID(str(pk)),
            campaign_id=campaign.pk,
            rater_id=rater.pk,
            number=number,
            order=json.loads(order),
            check_of=json.loads(check_of) if check_of else None,
            handed=handed.replace(tzinfo=UTC),
            held_until=held_until.replace(tzinfo=UTC) if held_until else None,
            screen=_screen(screen_id, *screen_fields) if screen_id else None,
        )
        for pk, number, order, check_of, handed, held_until, screen_id, *screen_fields in rows
    ]


def _screen(pk: int, position: int, place: int, outputs: str) -> Screen:
    return Screen(pk, position=position, place=place, outputs=json.loads(outputs))


_OPEN_SCREENS = (
    "FROM annotation_task screen WHERE campaign_id = %s AND free > 0 AND NOT shelved AND place >= %s "
    "AND NOT EXISTS (SELECT 1 FROM annotation_assignment own WHERE own.task_id = screen.id AND own.rater_id = %s "
    "AND COALESCE(own.finished, own.held_until) IS NOT NULL "
    # It keeps PostgreSQL from joining, which would read all the rater's assignments.
    "LIMIT 1 OFFSET 0) ORDER BY place LIMIT %s"
)


def open_screens(campaign: Campaign, rater: Rater, most: int) -> list[Screen]:
    """The first screens that have a free slot, and that the rater neither holds nor has answered."""
    rows = _read(f"SELECT id, position, place, outputs {_OPEN_SCREENS}", [campaign.pk, rater.place, rater.pk, most])
    return [_screen(*row) for row in rows]


def count_open_screens(campaign: Campaign, rater: Rater, most: int) -> int:
    """How many `open_screens` would give. It runs seldom, and is SQL only to share that condition."""
    rows = _read(f"SELECT COUNT(*) FROM (SELECT 1 {_OPEN_SCREENS}) found", [campaign.pk, rater.place, rater.pk, most])
    return int(rows[0][0])


def add_slots(screen_id: int, count: int) -> None:
    """Open so many slots of a screen. A negative count takes them."""
    _write("UPDATE annotation_task SET free = free + %s WHERE id = %s", [count, screen_id])


def mark_changed(pool_id: int, rated: datetime | None = None) -> None:
    """Have the pool's reports computed again. A criterion has a column from the time at which it is first `rated`."""
    changes = "revision = revision + 1, first_rated = COALESCE(first_rated, %s)"
    _write(f"UPDATE annotation_criterion SET {changes} WHERE pool_id = %s", [rated, pool_id])
