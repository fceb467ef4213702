DEFAULT_QUEUE, MODEL_QUEUE = "default", "models"
# Each queue has a worker process of its own, with this many threads. The kernels run outside the GIL, so short jobs
# can pass a long one; a model uses all the cores by itself.
JOBS_AT_ONCE = {DEFAULT_QUEUE: 4, MODEL_QUEUE: 1}
