"""The description of something that users can edit or delete, from which its pages and endpoints are made."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.db.models import Model, QuerySet
from django.forms import Form

from evalhub.benchmarks.access import Access, KindName, Need
from evalhub.benchmarks.corrections.plans import Correction
from evalhub.benchmarks.models import Benchmark
from evalhub.common.extensions import implementations

RowT = TypeVar("RowT", bound=Model)


@dataclass(frozen=True)
class Correctable(Generic[RowT]):
    """One kind of thing in a benchmark. Its pages, endpoints and commands all call these."""

    noun: str
    rows: Callable[[Benchmark], QuerySet[RowT]]
    # By the name that users know it by.
    find: Callable[[Benchmark, str], RowT]
    # The name of the page that lists them.
    list_page: str
    plan_deletion: Callable[[Access, RowT], Correction]
    # It takes the Access and the row, and each change as a keyword. What is not given stays.
    plan_edit: Callable[..., Correction] | None = None
    # From the row and the posted data. Its cleaned data are the keywords of `plan_edit`.
    edit_form: Callable[[RowT, Any], Form] | None = None
    edited_by: Need = "member"
    deleted_by: Need = "owner"
    benchmarks: KindName = "text"


class CorrectableSource(ABC):
    """An extension with things that users can edit or delete."""

    @abstractmethod
    def correctables(self) -> Sequence[Correctable[Any]]:
        """Each under a noun that no other has."""


def correctable_named(noun: str) -> Correctable[Any]:
    """The noun is one of ours, and never a user's."""
    for source in implementations(CorrectableSource):
        for correctable in source.correctables():
            if correctable.noun == noun:
                return correctable
    raise KeyError(noun)
