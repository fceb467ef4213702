"""The statements that every answer runs while its campaign is locked.

They are SQL because building them with the ORM takes ten times as long as running them, and all raters wait meanwhile.
"""

import json
from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db import connection, models

from annotation.models import Assignment, Campaign, Rater, Task, Visit


def _run(statement: str, *values: Any) -> list[tuple[Any, ...]]:
    adapt = connection.ops.adapt_datetimefield_value
    with connection.cursor() as cursor:
        cursor.execute(statement, [adapt(value) if isinstance(value, datetime) else value for value in values])
        return list(cursor.fetchall()) if cursor.description else []


def _stored(row: models.Model, names: Collection[str]) -> list[Any]:
    fields: list[Any] = [row._meta.get_field(name) for name in names]
    return [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]


def insert(row: models.Model) -> None:
    columns = [field.attname for field in row._meta.concrete_fields]
    names, blanks = ", ".join(f'"{column}"' for column in columns), ", ".join(["%s"] * len(columns))
    _run(f"INSERT INTO {row._meta.db_table} ({names}) VALUES ({blanks})", *_stored(row, columns))


def update(row: models.Model, **values: Any) -> None:
    vars(row).update(values)
    changes = ", ".join(f'"{column}" = %s' for column in values)
    _run(f"UPDATE {row._meta.db_table} SET {changes} WHERE id = %s", *_stored(row, [*values, "id"]))


def lock(campaign: Campaign) -> str:
    """One request at a time changes a campaign's slots, or two raters could be given the last. Returns its state."""
    # On SQLite, the transaction has locked the whole database.
    locking = "FOR NO KEY UPDATE" * connection.features.has_select_for_update
    return str(_run(f"SELECT state FROM annotation_campaign WHERE id = %s {locking}", campaign.pk)[0][0])


def find_visit(campaign: Campaign, rater_key: str, visit_key: str) -> Visit | None:
    """With only the fields that handing out needs."""
    for pk, answered, rater, excluded, handed, place in _run(
        "SELECT v.id, v.answered, r.id, r.excluded, r.handed, r.place FROM annotation_rater r "
        "JOIN annotation_visit v ON v.rater_id = r.id WHERE r.pool_id = %s AND r.key = %s AND v.key = %s",
        *(campaign.pool_id, rater_key, visit_key),
    ):
        return Visit(pk, answered=answered, rater=Rater(rater, excluded=bool(excluded), handed=handed, place=place))
    return None


def unanswered(rater: Rater) -> list[Assignment]:
    found: list[Any] = list(
        Assignment.objects.raw(
            "SELECT a.*, t.position, t.place, t.outputs FROM annotation_assignment a "
            "LEFT JOIN annotation_task t ON t.id = a.task_id WHERE a.rater_id = %s AND a.finished IS NULL",
            [rater.pk],
        )
    )
    for row in found:
        row.task = row.task_id and Task(
            row.task_id, position=row.position, place=row.place, outputs=json.loads(row.outputs)
        )
    return found


def open_tasks(campaign: Campaign, rater: Rater | None, most: int) -> list[Task]:
    """The first that have a free slot, and that the rater neither holds nor has answered."""
    rows = _run(
        "SELECT id, position, place, outputs FROM annotation_task t "
        "WHERE campaign_id = %s AND free > 0 AND place >= %s "
        "AND NOT EXISTS (SELECT 1 FROM annotation_assignment a WHERE a.task_id = t.id AND a.rater_id = %s "
        "AND (a.finished IS NOT NULL OR a.held_until IS NOT NULL)) ORDER BY place LIMIT %s",
        *(campaign.pk, rater.place if rater else 0, rater.pk if rater else 0, most),
    )
    return [
        Task(pk, position=position, place=place, outputs=json.loads(outputs)) for pk, position, place, outputs in rows
    ]


def add_slots(task: int, count: int) -> None:
    _run("UPDATE annotation_task SET free = free + %s WHERE id = %s", count, task)


def any_lease_lapsed(campaign: Campaign, now: datetime) -> bool:
    statement = "SELECT 1 FROM annotation_assignment WHERE campaign_id = %s AND held_until < %s LIMIT 1"
    return bool(_run(statement, campaign.pk, now))


def mark_changed(pool: int, rated: datetime | None = None) -> None:
    """So that the reports are computed again. A criterion has a column from its first rating on."""
    changes = "revision = revision + 1, first_rated = COALESCE(first_rated, %s)"
    _run(f"UPDATE annotation_criterion SET {changes} WHERE pool_id = %s", rated, pool)
