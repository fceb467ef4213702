"""The queues. Each has Celery workers of its own."""

DEFAULT_QUEUE = "default"
MODEL_QUEUE = "models"
# How many Celery tasks one worker runs at a time. The kernels run outside the GIL, so on the default queue's threads
# short jobs can pass a long one. A model uses all the cores by itself.
JOBS_AT_ONCE = {DEFAULT_QUEUE: 4, MODEL_QUEUE: 1}
