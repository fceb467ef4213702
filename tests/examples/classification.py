"""A kind of benchmark in one file: each item has a gold label, and systems are scored by their accuracy.

To enable it, add "tests.examples.classification.ClassificationKind" to the setting EXTENSIONS.
"""

from pathlib import Path

import numpy as np
from django import forms

from evalhub.accounts.models import User
from evalhub.benchmarks.column_data import ColumnData, Rows
from evalhub.benchmarks.columns import Column
from evalhub.benchmarks.intake import Intake, upload_status
from evalhub.benchmarks.item_storage import store_items, store_outputs, system_for
from evalhub.benchmarks.kinds import BenchmarkKind, OutputsUpload
from evalhub.benchmarks.members import add_first_owner
from evalhub.benchmarks.models import Benchmark, System
from evalhub.benchmarks.names import check_new_name
from evalhub.benchmarks.plans import Plan
from evalhub.benchmarks.stored_keys import read_outputs_for
from evalhub.benchmarks.texts import field_values, load_runs
from evalhub.benchmarks.upload_forms import OneFile, UploadForm
from evalhub.common.wording import counted
from evalhub.readers import read_items
from metrics.errors import InputError

KIND = "classification"
# The item field that holds the gold label.
GOLD = "gold_label"


class ClassificationForm(UploadForm):
    """The page /new/classification/."""

    title = "New classification benchmark"
    introduction = "Systems give each item one label."

    name = forms.CharField(max_length=80, help_text="The name is part of the benchmark's address.")
    items = OneFile(help_text=f"Give a table with id, source and {GOLD}.")


def plan_classification(name: str, *, items: Path, owner: User | None = None) -> Plan:
    """Its arguments are the form's fields, and the owner."""
    check_new_name(name)
    read = read_items(items)
    if not all(fields.get(GOLD) for fields in read.fields):
        raise InputError(f"Every item needs a {GOLD}.")

    def store() -> Benchmark:
        benchmark = Benchmark.objects.create(
            name=name, kind=KIND, task=KIND, item_count=len(read.ids), has_sources=True
        )
        add_first_owner(benchmark, owner)
        store_items(benchmark, read)
        return benchmark

    return Plan(f"{name}: {counted(len(read.ids), 'labelled item')}.", store, notes=read.notes)


class ClassificationKind(BenchmarkKind):
    """Accuracy is quick enough to work out when a report asks for it, so this kind has no jobs or tables of its own."""

    name = KIND
    made_from = "labelled items"
    hidden_part = "gold labels"

    benchmark_form = ClassificationForm
    plan_benchmark = staticmethod(plan_classification)
    unused_settings = ("language", "hide_references")

    def plan_outputs(self, benchmark: Benchmark, upload: OutputsUpload) -> Plan:
        read = read_outputs_for(benchmark, upload)
        intake = Intake(
            benchmark, description=upload.description, new_version=upload.new_version, submitter=upload.submitter
        )
        new = []
        rows = []
        for outputs in read.systems:
            if len(outputs.samples) > 1:
                raise InputError(f"{outputs.name} must give each item one label.")
            system = system_for(benchmark, outputs)
            same = intake.add(system)
            if not same:
                new.append((system, outputs))
            shown = same or system
            rows.append([shown.label, upload_status(shown)])

        def store() -> Benchmark:
            for system, outputs in new:
                store_outputs(system, outputs)
            return benchmark

        return Plan(
            summary=f"{counted(len(new), 'new system')}.",
            store=store if new else None,
            header=["System", "Status"],
            rows=rows,
            notes=[*read.notes, *intake.finish()],
            warnings=intake.warnings,
        )

    def columns(self, benchmark: Benchmark, systems: list[System]) -> list[Column]:
        def load(rows: Rows) -> ColumnData:
            chosen = systems if rows is None else [systems[row] for row in rows]
            gold_labels = field_values(benchmark, GOLD)
            # An item that a system has left out stays NaN.
            per_item = np.full((len(chosen), benchmark.item_count), np.nan)
            for row, system in enumerate(chosen):
                (labels,) = load_runs(system, benchmark.item_count)
                for position, label in enumerate(labels):
                    if label is not None:
                        per_item[row, position] = 100 if label == str(gold_labels[position]) else 0
            return ColumnData.of_means(per_item)

        accuracy = Column(
            name="accuracy",
            title="Accuracy",
            kind=KIND,
            signature="accuracy|version:1",
            description="The percentage of items that get their gold label.",
            higher_is_better=True,
            from_references=True,
            decimals=1,
            revision=str([benchmark.fields_revision, *(system.pk for system in systems)]),
            load=load,
            at=lambda position: load(None).per_item[:, position],
            ends=(0, 100),
            family="accuracy",
        )
        return [accuracy]
