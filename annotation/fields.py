"""A model field that keeps stored data as it is."""

from typing import TypeVar

from django.db import models

SetT = TypeVar("SetT")
GetT = TypeVar("GetT")


class ScreenKey(models.ForeignKey[SetT, GetT]):
    """A foreign key to a screen. The database, archives and backups all store it as `task_id`."""

    def get_attname(self) -> str:
        return "task_id"
