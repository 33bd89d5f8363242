"""Keeping a callback from starting in the middle of another, on the same thread.

When the garbage collector closes an abandoned stream, that run's callbacks come on whichever
thread it has interrupted. The thread may hold one of our locks, or be inside a transaction.
"""

import sys
import threading
from collections import deque
from collections.abc import Callable


class _Turns(threading.local):
    def __init__(self) -> None:
        self.waiting: deque[Callable[[], object]] = deque()
        self.is_taken = False


_turns = _Turns()


def in_turn(job: Callable[[], object]) -> None:
    """Run a job now or, if this thread is in the middle of another, straight after that one."""
    # While Python shuts down, a new thread never starts and a stopped one keeps its locks.
    if sys.is_finalizing():
        return
    _turns.waiting.append(job)
    while _turns.waiting and not _turns.is_taken:
        try:
            _turns.is_taken = True
            if _turns.waiting:
                _turns.waiting.popleft()()
        finally:
            _turns.is_taken = False
