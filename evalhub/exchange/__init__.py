"""A whole benchmark out of an instance and into one: as an archive, or in the layout of mt-metrics-eval."""
