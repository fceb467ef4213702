"""How the API's lists are cut into pages."""

from ninja import Field, Schema
from ninja.pagination import LimitOffsetPagination

_LARGEST = 2**31


class Bounded(LimitOffsetPagination):
    """Ninja's own takes numbers that no database can."""

    class Input(Schema):
        limit: int = Field(100, ge=1, le=_LARGEST, description="Return at most so many rows.")
        offset: int = Field(0, ge=0, le=_LARGEST, description="Skip so many rows first.")
