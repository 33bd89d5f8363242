"""Work that can wait until the agent waits for its model."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager

_DELAY_SECONDS = 0.1


class Backlog:
    """Jobs run in order: after a moment on another thread, or sooner when someone flushes."""

    def __init__(self, guard: Callable[[], AbstractContextManager[None]]) -> None:
        self._guard = guard
        self._jobs: deque[Callable[[], object]] = deque()
        self._timer: threading.Timer | None = None
        self._scheduling = threading.Lock()
        self._working = threading.RLock()

    def add(self, job: Callable[[], object]) -> None:
        with self._scheduling:
            self._jobs.append(job)
            if self._timer is not None:
                return
            timer = self._timer = threading.Timer(_DELAY_SECONDS, self.flush)
        # Python waits for it before it exits.
        timer.daemon = False
        try:
            timer.start()
        except RuntimeError:
            self.flush()

    def flush(self) -> None:
        """When this returns, every job that was added before has been done."""
        with self._working:
            with self._scheduling:
                jobs, self._jobs = self._jobs, deque()
                timer, self._timer = self._timer, None
            if timer is not None:
                timer.cancel()
            while jobs:
                with self._guard():
                    jobs.popleft()()
