from django.apps import AppConfig


class ScoringConfig(AppConfig):
    name = "evalhub.scoring"

    def ready(self) -> None:
        from evalhub import extensions
        from evalhub.jobs.runner import handlers
        from evalhub.scoring.report_columns import metric_columns
        from evalhub.scoring.work import score_benchmark

        handlers["score"] = score_benchmark
        extensions.column_sources.append(metric_columns)
