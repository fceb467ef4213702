from django.apps import AppConfig


class TimeControlConfig(AppConfig):
    name = "evalhub.time_control"

    def ready(self) -> None:
        from evalhub import extensions
        from evalhub.jobs.runner import handlers
        from evalhub.time_control import folders, trainings, trajectories

        handlers.update(train=trainings.train, trace=trajectories.trace)
        extensions.before_deletion.append(folders.forget_all)
        extensions.model_sources.append(folders.finished_models)
