"""Work that can wait until the agent waits for its model."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager

from linewhy_integrations.langchain.reentry import in_turn

_DELAY_SECONDS = 0.1


class Backlog:
    """Jobs run in order: after a moment on another thread, or sooner when someone flushes.

    A job may run twice, and must come to the same result. The thread calls `rest` as it ends.
    """

    def __init__(
        self, guard: Callable[[], AbstractContextManager[None]], rest: Callable[[], None]
    ) -> None:
        self._guard, self._rest = guard, rest
        self._jobs: dict[Callable[[], object], None] = {}
        self._timer: threading.Timer | None = None
        self._scheduling = threading.Lock()
        self._working = threading.RLock()

    def add(self, job: Callable[[], object]) -> None:
        with self._scheduling:
            self._jobs[job] = None
        self.wake()

    def wake(self) -> None:
        """Have the thread run in a moment, even with no job."""
        with self._scheduling:
            if self._timer is not None:
                return
            timer = self._timer = threading.Timer(_DELAY_SECONDS, in_turn, [self._work])
        # Python waits for it before it exits.
        timer.daemon = False
        try:
            timer.start()
        except RuntimeError:
            self._work()

    def flush(self) -> None:
        """When this returns, every job that was added before has been done."""
        with self._working:
            with self._scheduling:
                jobs = list(self._jobs)
                timer, self._timer = self._timer, None
            if timer is not None:
                timer.cancel()
            for job in jobs:
                with self._guard():
                    job()
                # Only now, so that the next flush takes up a job that Ctrl-C broke off.
                with self._scheduling:
                    self._jobs.pop(job, None)

    def _work(self) -> None:
        self.flush()
        with self._guard():
            self._rest()
