"""A graph benchmark counted its test edges as items, and had an empty version of references."""

from typing import Any

from django.db import migrations


def drop_items_and_references(apps: Any, schema_editor: Any) -> None:
    networks = apps.get_model("graphs", "Network").objects
    for benchmark in apps.get_model("benchmarks", "Benchmark").objects.filter(task="graph"):
        networks.filter(benchmark=benchmark).update(test_count=benchmark.item_count)
        benchmark.reference_versions.all().delete()
        benchmark.kind = "graph"
        benchmark.item_count = 0
        benchmark.save(update_fields=["kind", "item_count"])


class Migration(migrations.Migration):
    dependencies = [("graphs", "0002_test_count"), ("benchmarks", "0007_benchmark_kind")]

    # Only an empty database is ever migrated backwards, to restore an older backup.
    operations = [migrations.RunPython(drop_items_and_references, migrations.RunPython.noop)]
