"""`linewhy run`."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import NoReturn

import click

from linewhy.cli.options import open_project, root_option

_FORWARDED = ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")
_AGENT = "linewhy run"


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option("-m", "--message", "why", required=True, metavar="WHY", help="The reason to record.")
@click.option("--agent", default=_AGENT, metavar="NAME", help="The name to show in hovers.")
@root_option
@click.argument("words", nargs=-1, required=True, metavar="-- COMMAND...")
def command(why: str, agent: str, root: str | None, words: tuple[str, ...]) -> None:
    """Run a command, and record what it changed.

    The command gets the terminal and any signal, and its exit code is passed on. Lines that change
    while it runs get the reason, apart from those that git brings in.
    """
    if not why.strip():
        raise click.BadParameter("the reason is empty", param_hint="-m")
    record = None
    with _warning_on_failure():
        record = _recorder(root, why, agent, words)
    with _forwarding() as children:
        try:
            children.append(subprocess.Popen(words, close_fds=False))
        except OSError as error:
            click.echo(f"Error: cannot run {words[0]}: {error.strerror}", err=True)
            sys.exit(127 if isinstance(error, FileNotFoundError) else 126)
        code = children[0].wait()
        if record is not None:
            with _warning_on_failure():
                record(code)
    _exit_like(code)


def _recorder(
    root: str | None, why: str, agent: str, words: tuple[str, ...]
) -> Callable[[int], None]:
    """Note the files now, and give the function that records what has changed since."""
    from linewhy.core.activity import Activity
    from linewhy.core.clipping import clip
    from linewhy.core.errors import LinewhyError
    from linewhy.core.shell_commands import without_withheld_text
    from linewhy.core.worktree import Worktree

    project = open_project(root)
    worktree = Worktree(project.location)
    before = worktree.snapshot()

    def record(code: int) -> None:
        intake, changes = project.intake, worktree.changes(before, worktree.snapshot())
        line = shlex.join(intake.redactor.value(list(words)))
        line = without_withheld_text(line, project.location, os.getcwd(), intake.exclusions.among)
        activity = Activity(
            type="command_execution",
            level="warn" if code else "info",
            summary=clip(intake.redactor, f"Run {line}", 200),
            intention=why,
            details={"command": clip(intake.redactor, line, 8000), "exitCode": code},
            agent=agent,
            files=changes.files or None,
            edits=changes.edits,
        )
        if project.capture(activity, "run") is None:
            raise LinewhyError("`linewhy doctor` has the cause")

    return record


@contextlib.contextmanager
def _warning_on_failure() -> Iterator[None]:
    """Recording must neither keep the command from running nor hide its exit code."""
    try:
        yield
    except Exception as error:
        click.echo(f"linewhy: the command is not recorded: {error}", err=True)


@contextlib.contextmanager
def _forwarding() -> "Iterator[list[subprocess.Popen[bytes]]]":
    """Pass signals to the children that are put in the list, and outlive them to record."""
    children: list[subprocess.Popen[bytes]] = []

    def forward(number: int, _: object) -> None:
        if not (signal.Signals(number).name in _FORWARDED[:2] and _has_the_terminal()):
            for child in children:
                child.send_signal(number)

    numbers = [getattr(signal, name) for name in _FORWARDED if hasattr(signal, name)]
    # Under nohup, the command must inherit what is ignored.
    earlier = {
        n: signal.signal(n, forward) for n in numbers if signal.getsignal(n) != signal.SIG_IGN
    }
    try:
        yield children
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _has_the_terminal() -> bool:
    """If so, Ctrl-C has reached the command already, and a second one may mean "quit"."""
    if sys.platform == "win32":
        return True
    try:
        with open(os.ctermid(), "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _exit_like(code: int) -> NoReturn:
    """A shell stops a loop only if its command died of the signal."""
    if code < 0 and sys.platform != "win32":
        import resource

        click.get_current_context().close()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    sys.exit(128 - code if code < 0 else code)
