"""Imports within the library run one way, also those inside functions and under TYPE_CHECKING."""

import grimp


def test_no_modules_or_packages_that_are_siblings_import_each_other_in_a_circle():
    graph = grimp.build_graph("generators", cache_dir=None)
    packages = [module for module in graph.modules if graph.find_children(module)]
    assert "generators.decoding.cold" in packages
    assert [package for package in packages if graph.nominate_cycle_breakers(package)] == []
