"""Standing between a command and its caller without either one noticing."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import NoReturn

_FORWARDED = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
_TYPED = ("SIGINT", "SIGQUIT")


@contextlib.contextmanager
def holding_signals() -> "Iterator[Callable[[subprocess.Popen[bytes]], int]]":
    """Outlive signals. Gives a function that waits for a child, and passes them on to it.

    Ctrl-C has reached the child already, and a second one may mean "quit".
    """
    children: list[subprocess.Popen[bytes]] = []
    early: list[int] = []

    def forward(number: int, _: object) -> None:
        if not children:
            early.append(number)
        elif not (signal.Signals(number).name in _TYPED and _has_the_terminal()):
            children[0].send_signal(number)

    def wait_for(child: "subprocess.Popen[bytes]") -> int:
        children.append(child)
        for number in early:
            child.send_signal(number)
        if sys.platform == "linux":
            _relay(child, set(earlier))
        return child.wait()

    numbers = [getattr(signal, name) for name in _FORWARDED if hasattr(signal, name)]
    # Under nohup, the command must inherit what is ignored.
    earlier = {
        n: signal.signal(n, forward) for n in numbers if signal.getsignal(n) != signal.SIG_IGN
    }
    try:
        yield wait_for
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _relay(child: "subprocess.Popen[bytes]", numbers: set[int]) -> None:
    """Linux names a signal's sender, which tells `kill -INT` from Ctrl-C."""
    awaited = {*numbers, signal.SIGCHLD}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    try:
        while child.poll() is None:
            # A caller that ignores SIGCHLD passes that on, and then none comes.
            if (sent := signal.sigtimedwait(awaited, 1)) and sent.si_signo in numbers:
                is_typed = sent.si_code > 0 and signal.Signals(sent.si_signo).name in _TYPED
                if not is_typed:
                    child.send_signal(sent.si_signo)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _has_the_terminal() -> bool:
    if sys.platform == "win32":
        return True
    try:
        with open(os.ctermid(), "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def exit_like(code: int) -> NoReturn:
    """A shell stops a loop only if its command died of the signal."""
    if code < 0 and sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    sys.exit(128 - code if code < 0 else code)
