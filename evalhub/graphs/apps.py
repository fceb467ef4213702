from django.apps import AppConfig


class GraphsConfig(AppConfig):
    name = "evalhub.graphs"

    def ready(self) -> None:
        from evalhub import extensions
        from evalhub.exchange.parts import Part
        from evalhub.graphs import models, work
        from evalhub.graphs.report_columns import graph_columns
        from evalhub.jobs.runner import handlers

        handlers.update({"score-graphs": work.score_systems, "generate-graphs": work.generate})
        extensions.column_sources.append(graph_columns)
        extensions.archive_parts += [
            Part("graph", models.Network, "benchmark"),
            Part("graph_outputs", models.GraphOutput, "system__benchmark", rows_at_once=1),
            Part("graph_scores", models.GraphScores, "system__benchmark", rows_at_once=20),
        ]
