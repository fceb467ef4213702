from collections import deque

import pytest

from evalhub.jobs import failures, loaded, tasks
from evalhub.jobs.celery_app import app


class Broker:
    """Keeps the messages in order, and runs their Celery tasks in the test's process, one at a time."""

    def __init__(self, committing):
        self.messages = deque()
        self.committing = committing

    def send_task(self, name, arguments, queue, **_):
        self.messages.append((name, arguments, queue))

    def deliver(self, message=None, *, elsewhere=False):
        name, arguments, queue = message or self.messages.popleft()
        if elsewhere:
            # Another process has loaded nothing.
            loaded._idle.clear()
        with self.committing():
            app.tasks[name].apply(arguments, routing_key=queue, throw=True)

    def deliver_all(self, **options):
        while self.messages:
            self.deliver(**options)

    def after(self, action, *arguments):
        with self.committing():
            action(*arguments)


@pytest.fixture
def broker(db, monkeypatch, django_capture_on_commit_callbacks):
    broker = Broker(lambda: django_capture_on_commit_callbacks(execute=True))
    monkeypatch.setattr(app, "send_task", broker.send_task)
    # It would close the test's own transaction.
    monkeypatch.setattr(tasks, "close_old_connections", lambda: None)
    monkeypatch.setattr(tasks, "announce", lambda jobs: None)
    monkeypatch.setattr(loaded, "_idle", [])
    failures.damaged.clear()
    yield broker
    failures.damaged.clear()
