import statistics
import time


def timed(action, before=lambda: None, budget=3):
    """The median seconds of up to 15 runs within the budget, and the last result."""
    times = []
    while len(times) < 15 and sum(times) < budget:
        before()
        start = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def duration(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def times_faster(peer, ours):
    return f"{peer / ours:.1f}×" if peer / ours < 100 else f"{peer / ours:.0f}×"
