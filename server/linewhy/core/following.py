"""Following agents' own history files while a server runs."""

import threading
from collections.abc import Callable

from linewhy.core import agents
from linewhy.core.failures import log_failure
from linewhy.core.project import Project

_POLL_SECONDS = 0.25


class Follower:
    """A background thread. In a project that is not set up, it reads and writes nothing."""

    def __init__(self, project: Project) -> None:
        self._root = project.root
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="linewhy-follower", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            # What is left undone is taken up by the next server.
            self._thread.join(1)

    def _run(self) -> None:
        # The server's first answer comes first.
        if self._stopping.wait(_POLL_SECONDS):
            return
        # Its own connection, so that a hover never waits for a long task to be read.
        with Project(self._root) as project:
            polls: dict[str, Callable[[], None] | None] = {}
            causes: dict[str, str] = {}
            while True:
                for name in agents.names():
                    try:
                        if name not in polls:
                            polls[name] = None
                            follow = getattr(agents.load(name), "follow", None)
                            polls[name] = follow and follow(project)
                        if poll := polls[name]:
                            poll()
                    except Exception as error:
                        # A lasting cause is logged once, not four times a second.
                        if polls[name] and causes.get(name) != repr(error):
                            log_failure(project.location, name, error)
                        causes[name] = repr(error)
                if self._stopping.wait(_POLL_SECONDS):
                    return
