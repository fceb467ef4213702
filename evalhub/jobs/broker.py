"""The embedded broker: kombu's SQLAlchemy transport, made fit for many messages."""

import threading
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy

_POLL_SECONDS = 0.1
# Set when a task of this process has ended, so that its worker looks for the next one at once.
_task_ended = threading.Event()


class Channel(sqlalchemy.Channel):
    """It deletes delivered messages. kombu only hides them, and each poll then reads past them all."""

    def _new_queue(self, queue: str, **options: Any) -> None:
        super()._new_queue(queue, **options)
        self._delete_delivered()

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        message = super()._get(queue)
        self._delete_delivered()
        return message

    def _delete_delivered(self) -> None:
        try:
            self.session.query(self.message_cls).filter_by(visible=False).delete()
        finally:
            self.session.commit()

    def basic_ack(self, delivery_tag: str, multiple: bool = False) -> None:
        super().basic_ack(delivery_tag, multiple)
        _task_ended.set()


class Transport(sqlalchemy.Transport):
    """It does not sleep between one piece of a job and the next."""

    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None, **_: Any) -> None:
        """Deliver one message. Celery takes a TimeoutError to mean that there was none, and calls again."""
        assert self.cycle is not None
        _task_ended.clear()
        try:
            self.cycle.get(self._deliver, timeout=timeout)
        except Empty:
            _task_ended.wait(_POLL_SECONDS)
            raise TimeoutError from None
