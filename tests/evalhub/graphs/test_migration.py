"""The released version gave a graph benchmark fake items, and an empty version of references."""

from importlib import import_module

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from evalhub.benchmarks.models import Benchmark
from evalhub.kinds.graph.models import Network
from tests.fixtures import leaderboard_of

MIGRATION = "0003_graphs_have_no_items"


def test_a_released_graph_benchmark_has_no_items_or_references_after_its_migration(graph_benchmark, toy, client_of):
    leaderboard = leaderboard_of(graph_benchmark)
    test_count = len(graph_benchmark.network.test().edges)
    # As the released rows stand once the columns `kind` and `test_count` have been added, with their defaults.
    Benchmark.objects.filter(pk=graph_benchmark.pk).update(kind="text", item_count=test_count)
    Network.objects.update(test_count=0)
    graph_benchmark.reference_versions.create(number=1, set_names=[], reference_count=0, digest="")

    apps = MigrationLoader(connection).project_state(("graphs", MIGRATION)).apps
    (operation,) = import_module(f"evalhub.kinds.graph.migrations.{MIGRATION}").Migration.operations
    operation.code(apps, None)

    migrated = Benchmark.objects.get(pk=graph_benchmark.pk)
    assert (migrated.kind, migrated.item_count, migrated.network.test_count) == ("graph", 0, test_count)
    assert not migrated.items.exists() and not migrated.reference_versions.exists()
    assert leaderboard_of(migrated) == leaderboard
    assert client_of("owner").get("/api/benchmarks/towns").json()["item_count"] == test_count
    toy.refresh_from_db()
    assert (toy.kind, toy.item_count, toy.reference_versions.count()) == ("text", 4, 1)
