import os
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.load import Load, open_large_campaign, run_raters, stored_ratings
from tests.services import free_port, wait_for


# test_cluster.py has the same on PostgreSQL and Redis.
@pytest.mark.parametrize("any_instance", ["embedded"], indirect=True)
def test_a_server_killed_in_mid_request_loses_and_doubles_nothing(any_instance, tmp_path):
    port = free_port()
    load = Load()
    settings = {"raters_per_output": 3, "check_every": 0}
    link = open_large_campaign(any_instance, tmp_path, 60, 4, f"http://127.0.0.1:{port}", **settings)
    with ThreadPoolExecutor() as pool:
        with any_instance.serve("--no-demo", port=port) as server:
            # With no pause, a request is always under way.
            raters = pool.submit(run_raters, link, 20, 1000, 0, load)
            wait_for(lambda: len(load.acknowledged) > 200 or raters.done())
            os.killpg(server.pid, signal.SIGKILL)
        with any_instance.serve("--no-demo", port=port) as server:
            raters.result(120)
            assert load.failures and "Traceback" not in server.log()
    stored = stored_ratings(any_instance, tmp_path)
    assert sorted(rating for rating, _ in stored) == sorted(load.acknowledged)
    assert Counter(Counter(text for (text, _), _ in stored).values()) == {3: 240}
    assert len({(text, rater) for (text, _), rater in stored}) == 720
