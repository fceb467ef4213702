"""Our own model field. Released migrations import it from here, so this module cannot move."""

import json
from typing import Any

from django.db import models


class JSONText(models.JSONField):
    """JSON kept as it was written. PostgreSQL's own type sorts keys, which would reorder rows, curves and choices.

    To look a key up in SQL, cast the field to `JSONField` first.
    """

    def db_type(self, connection: Any) -> str:
        return "text"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return json.dumps(value, allow_nan=False)
