from django.apps import AppConfig


class TimeControlConfig(AppConfig):
    name = "evalhub.time_control"

    def ready(self) -> None:
        from evalhub import extensions
        from evalhub.jobs.runner import handlers
        from evalhub.time_control import trainings, trajectories

        handlers.update(train=trainings.train, trace=trajectories.trace)
        extensions.model_sources.append(trainings.finished_models)
