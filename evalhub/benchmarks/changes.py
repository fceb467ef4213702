"""Changing a benchmark's settings, and withdrawing its systems."""

from copy import copy
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import F

from evalhub.benchmarks.corrections.events import Dependant, Effect
from evalhub.benchmarks.corrections.plans import Correction
from evalhub.benchmarks.kinds import kind_of
from evalhub.benchmarks.models import Benchmark
from evalhub.benchmarks.splits import private_items
from evalhub.benchmarks.texts import field_names
from evalhub.common.extensions import implementations
from evalhub.common.wording import listed
from evalhub.jobs.control import wake_worker
from evalhub.jobs.models import Job
from metrics.errors import InputError
from metrics.language import language_code


@transaction.atomic
def change_settings(benchmark: Benchmark, **fields: Any) -> None:
    """Set any of the fields that the settings pages have."""
    item_fields = field_names(benchmark)
    document_field = fields.get("document_field", "")
    if document_field not in ["", benchmark.document_field, *item_fields]:
        raise InputError(f"The items have no field {document_field!r}. They have: {listed(item_fields) or 'none'}.")
    before = Benchmark.objects.select_for_update().get(pk=benchmark.pk)
    if "language" in fields:
        fields["language"] = language_code(str(fields["language"]))
    Benchmark.objects.filter(pk=benchmark.pk).update(**fields, revision=F("revision") + 1)
    benchmark.refresh_from_db()
    if (before.private_items, before.document_field) != (benchmark.private_items, benchmark.document_field):
        _follow_split(before, benchmark)
    if benchmark.language != before.language:
        # Default models follow the language.
        benchmark.columns.update(pins={})
        wake_worker(kind_of(benchmark).queue_scoring(benchmark))


def _follow_split(before: Benchmark, benchmark: Benchmark) -> None:
    """Keep the private items as they are once submitters have met them, and refuse a change that would not."""
    if not benchmark.item_count:
        kind = kind_of(benchmark)
        raise InputError(f"A {kind.name} benchmark has no items to divide. Its {kind.hidden_part} are always hidden.")
    in_use = before.revealed or benchmark.systems.filter(submitter__isnull=False).exists()
    starts_again = before.revealed and not benchmark.revealed and benchmark.private_items != before.private_items
    fixed = bool(before.private_items) and in_use and not starts_again
    # Intervals follow a new document field, but private items that teams have met stay as they were drawn.
    benchmark.split_field = before.split_document_field if fixed else None
    benchmark.save(update_fields=["split_field"])

    # This also refuses a rule that cannot be used.
    split = _split_of(benchmark)
    if not fixed or split == _split_of(before):
        return
    if before.revealed:
        raise InputError(
            "This would change the items of the final scores, which have been revealed. "
            "To start again with other private items, undo the reveal and change them in one step."
        )
    raise InputError(
        "This would change which items are private, and show submitters their scores on some that were. "
        "Reveal the final scores first, or delete the submissions."
    )


def _split_of(benchmark: Benchmark) -> bytes:
    """Equal for equal choices of private items."""
    return private_items(benchmark, benchmark.private_items).tobytes() if benchmark.private_items else b""


def plan_settings(benchmark: Benchmark, **fields: Any) -> Correction:
    """A change of settings, with its preview."""
    # Tried on a copy, so that the preview promises nothing that would be refused.
    changed = copy(benchmark)
    with transaction.atomic():
        change_settings(changed, **fields)
        transaction.set_rollback(True)
    effects = []
    for name in fields:
        value = getattr(changed, name)
        if value != getattr(benchmark, name):
            effects += [Effect(sentence) for sentence in _sentences(name, value)]
    return Correction("the settings", effects, partial(change_settings, benchmark, **fields))


def _sentences(setting: str, value: Any) -> list[str]:
    """What a setting's new value means."""
    match setting, value:
        case "revealed", True:
            return ["Everyone who sees the leaderboard sees the scores on the private items.", "Submissions close."]
        case "revealed", False:
            return [
                "Scores on the private items, and frozen copies, are hidden from all but members again.",
                "Submissions open again, within the deadline and the quota.",
            ]
        case "private_items", _:
            return [f"The private items become {value or 'none'}."]
        case "public", True:
            return ["Anyone who can reach this server may read the benchmark."]
        case "public", False:
            return ["Only those who have joined the benchmark may read it."]
        case "hide_references", True:
            return ["Only members see the references, and what gives them away."]
        case "hide_references", False:
            return ["The references are no longer hidden, unless a shared task or an open campaign hides them."]
        case "language", _:
            return [f"The language becomes {value or 'automatic'}. Columns that depend on it are scored again."]
    return [f"The {setting.replace('_', ' ')} becomes {'none' if value in (None, '') else value}."]


@transaction.atomic
def set_withdrawn(benchmark: Benchmark, system_id: int, withdrawn: bool) -> list[Job]:
    """Returns the jobs that score a restored system."""
    kind = kind_of(benchmark)
    if any(kind.is_baseline(system) for system in benchmark.systems.filter(pk=system_id)):
        raise InputError(f"The {kind.baseline_name} cannot be withdrawn.")
    updated = benchmark.systems.filter(pk=system_id).update(withdrawn=withdrawn)
    jobs = kind.queue_scoring(benchmark) if updated and not withdrawn else []
    for dependant in implementations(Dependant):
        dependant.follow_withdrawals(benchmark)
    return jobs
