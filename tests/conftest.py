from hypothesis import settings

# Compiling a kernel can fall inside any example, so there is no deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("thorough", deadline=None, max_examples=2000, database=None)
settings.load_profile("seeded")
