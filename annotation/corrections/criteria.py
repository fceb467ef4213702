"""A human column is corrected through a criterion that it holds. Merged pools' like criteria change with it."""

from django.db.models import F
from django.http import QueryDict

from annotation.corrections.effects import column_effects, criteria_deletion_effects, judgment_effects
from annotation.models import LONGEST_NAME, Criterion, Preference, Rating
from annotation.results.columns import STANDARDISED_SUFFIX, criteria_with_ratings, name_columns, rated_criteria
from annotation.results.pools import campaign_of, is_race
from evalhub.benchmarks.access import Access
from evalhub.benchmarks.columns import HUMAN_PREFIX
from evalhub.benchmarks.corrections.correctable import Correctable
from evalhub.benchmarks.corrections.events import ColumnChanged, Effect, consequences
from evalhub.benchmarks.corrections.plans import Correction
from evalhub.benchmarks.forms import RenameForm
from evalhub.benchmarks.models import Benchmark
from evalhub.common.wording import better_end, listed
from evalhub.scoring.forms import direction_choice, direction_field
from metrics.errors import InputError


def _column_holding(access: Access, criterion: Criterion) -> tuple[str, list[Criterion]]:
    named = rated_criteria(access.benchmark)
    name = next(name for name, group in named.items() if criterion in group)
    return HUMAN_PREFIX + name, named[name]


def _check_imported(column: str, group: list[Criterion], remedy: str) -> None:
    for criterion in group:
        if campaign_of(criterion.pool):
            raise InputError(f"{column} is what the campaign {criterion.pool.name} asked its raters. {remedy}")


def plan_criterion_edit(
    access: Access, criterion: Criterion, *, name: str | None = None, higher_is_better: bool | None = None
) -> Correction:
    """Rename a human column, or change which end is better. What is None stays as it is."""
    column, group = _column_holding(access, criterion)
    name = criterion.name if name is None else name.strip().removeprefix(HUMAN_PREFIX)
    higher_is_better = criterion.higher_is_better if higher_is_better is None else higher_is_better
    effects = []
    if name != criterion.name:
        _check_imported(column, group, "It keeps that name.")
        _check_name(name, group)
        _check_hides_no_column(access.benchmark, name, group)
    if higher_is_better != criterion.higher_is_better:
        if is_race(criterion.pool):
            raise InputError("A find-best campaign has sought the highest ratings, so its direction cannot change.")
        effects.append(
            Effect(f"In {column}, {better_end(higher_is_better)} counts as better. Ranks and correlations follow.")
        )
        effects += consequences(access, ColumnChanged(column))

    def afterwards(criteria: list[Criterion]) -> list[Criterion]:
        for each in criteria:
            if each in group:
                each.name = name
                each.higher_is_better = higher_is_better
        return criteria

    def change() -> None:
        rows = Criterion.objects.filter(pk__in=[each.pk for each in group])
        rows.update(name=name, higher_is_better=higher_is_better, revision=F("revision") + 1)

    effects += column_effects(access, afterwards)
    if name != criterion.name:
        effects.append(Effect(f"Files that add to it or correct it must call the criterion {name}."))
    return Correction(f"the column {column}", effects, change)


def _check_name(name: str, group: list[Criterion]) -> None:
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()) or "@" in name:
        raise InputError(f"A criterion needs a name of up to {LONGEST_NAME} printable characters, without @.")
    for criterion in group:
        if criterion.pool.criteria.filter(name=name).exists():
            raise InputError(f"The pool {criterion.pool.name} already has a criterion {name!r}.")


def _check_hides_no_column(benchmark: Benchmark, name: str, group: list[Criterion]) -> None:
    if name.endswith(STANDARDISED_SUFFIX):
        raise InputError(f"Names that end in {STANDARDISED_SUFFIX} are those of standardised columns. Choose another.")
    standardised_name = name + STANDARDISED_SUFFIX
    if any(each.name == standardised_name and each not in group for each in criteria_with_ratings(benchmark)):
        raise InputError(
            f"The criterion {standardised_name} would hide the standardised column of {name}. Rename it first."
        )


def plan_criterion_deletion(access: Access, criterion: Criterion) -> Correction:
    """An imported column goes with its judgments, and so does a pool that has no other."""
    column, group = _column_holding(access, criterion)
    _check_imported(column, group, "It goes only with that campaign.")
    effects = judgment_effects(
        Rating.objects.filter(criterion__in=group), Preference.objects.filter(criterion__in=group)
    )
    return Correction(f"the column {column}", effects + criteria_deletion_effects(access, group))


def _find_criterion(benchmark: Benchmark, column: str) -> Criterion:
    contents = {HUMAN_PREFIX + name: each for name, each in name_columns(criteria_with_ratings(benchmark)).items()}
    if column not in contents:
        raise InputError(f"There is no column {column!r}. People's columns are: {listed(list(contents)) or 'none'}.")
    if contents[column].standardised:
        raise InputError(f"{column} follows its plain column. `evalhub raters --no-standardised` removes it.")
    return contents[column].criteria[0]


class CriterionForm(RenameForm):
    """Its fields are the arguments of `plan_criterion_edit`."""

    higher_is_better = direction_field()

    def __init__(self, criterion: Criterion, data: QueryDict | None) -> None:
        initial = {"name": criterion.name, "higher_is_better": direction_choice(criterion.higher_is_better)}
        super().__init__(data, initial=initial)


CRITERIA = Correctable(
    noun="criterion",
    rows=lambda benchmark: Criterion.objects.filter(pool__benchmark=benchmark, first_rated__isnull=False),
    find=_find_criterion,
    list_page="campaigns",
    plan_deletion=plan_criterion_deletion,
    plan_edit=plan_criterion_edit,
    edit_form=CriterionForm,
)
