import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.agents.players import activities, reasons, stored_bytes
from tests.workspace import LINEWHY, Workspace

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses sh and POSIX signals")

# Python's own handlers can sleep through a signal that comes just before a read.
NAMES_ITS_SIGNALS = """import signal, sys
signal.alarm(60)
awaited = {signal.SIGINT, signal.SIGUSR1}
blocked = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
open("new.py", "w").write("STARTED = True\\n")
print("ready", sys.stdin.isatty(), *blocked, flush=True)
while True: print(signal.Signals(signal.sigwait(awaited)).name, flush=True)"""


@contextmanager
def running(shop, terminal=None):
    def as_a_shell_starts_it():
        import fcntl
        import termios

        # Whatever started the tests may ignore or block signals, and passes that on.
        for number in (signal.SIGINT, signal.SIGUSR1, signal.SIGTERM, signal.SIGALRM):
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        if terminal is not None:
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    with subprocess.Popen(
        [LINEWHY, "run", "-m", "Start", "--", sys.executable, "-c", NAMES_ITS_SIGNALS],
        cwd=shop.root,
        stdin=subprocess.DEVNULL if terminal is None else terminal,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=as_a_shell_starts_it,
    ) as run:
        try:
            assert run.stdout.readline() == f"ready {terminal is not None}\n"
            yield run
        finally:
            run.terminate()
        assert run.stdout.read() == ""


def test_it_records_the_changes_and_passes_everything_on(shop):
    shop.write("pay.py", shop.read("pay.py") + "MINE = 'typed by a person'\n")
    script = "cat >> pay.py; echo out; echo err >&2; exit 7"
    done = shop.cli("run", "-m", "Sell abroad", "--", "sh", "-c", script, feed="REGION = 'eu'\n")

    assert (done.returncode, done.stdout, done.stderr) == (7, "out\n", "err\n")
    assert reasons(shop, "pay.py") == [None] * 4 + ["Sell abroad"]
    story = shop.project.why("pay.py", 5)
    assert (story.reason_source, story.owner.evidence) == ("stated", "reported")
    assert story.owner.activity.details["exitCode"] == 7


def test_what_a_pull_brings_in_is_nobodys(shop, tmp_path):
    shop.git("clone", "-q", ".", tmp_path / "upstream")
    upstream = Workspace(tmp_path / "upstream")
    upstream.write("theirs.py", "THEIRS = 'from a teammate'\n")
    upstream.commit()
    shop.cli("run", "-m", "Catch up", "git", "pull", "-q", upstream.root, "main")

    assert reasons(shop, "theirs.py") == [None]


def test_secrets_in_the_command_are_not_kept(shop):
    shop.cli("run", "-m", "Configure", "--", "sh", "-c", "echo MODE=marmalade > .env")
    shop.cli("run", "-m", "Log in", "--", "true", "--password", "tr0ub4dor-horse")

    assert len(activities(shop)) == 2
    assert b"marmalade" not in stored_bytes(shop)
    assert b"tr0ub4dor" not in stored_bytes(shop)


@pytest.mark.parametrize(
    "script",
    [
        'echo marmalade > "my notes.cfg"',
        r"echo marmalade > my\ notes.cfg",
        'echo marmalade > "$PWD"/.env',
        "echo marmalade >| .env",
        "echo marmalade | tee --append .env",
        "cd local && echo marmalade > dev.py",
    ],
)
def test_text_that_a_command_writes_to_a_withheld_file_is_not_kept(shop, script):
    shop.write(".gitignore", "local/\n*.cfg\n")
    shop.write("local/other.py", "")
    shop.cli("run", "-m", "Configure", "--", "sh", "-c", script)

    assert "the rest is not kept" in activities(shop)[0]["summary"]
    assert b"marmalade" not in stored_bytes(shop)


def test_a_signal_reaches_the_command_and_its_work_is_recorded(shop):
    with running(shop) as run:
        run.send_signal(signal.SIGINT)
        assert run.stdout.readline() == "SIGINT\n"

    assert run.returncode == -signal.SIGTERM
    assert reasons(shop, "new.py") == ["Start"]


def test_the_command_has_the_terminal_and_gets_each_interrupt_once(shop):
    keyboard, terminal = os.openpty()
    with running(shop, terminal) as run:
        os.write(keyboard, b"\x03")
        assert run.stdout.readline() == "SIGINT\n"
        # Two equal signals that wait become one. Once this is through, Ctrl-C no longer waits.
        run.send_signal(signal.SIGUSR1)
        assert run.stdout.readline() == "SIGUSR1\n"
        if sys.platform == "linux":
            run.send_signal(signal.SIGINT)
            assert run.stdout.readline() == "SIGINT\n"
    os.close(keyboard)
    os.close(terminal)


def test_a_missing_command_is_an_error(shop):
    done = shop.cli("run", "-m", "Try", "--", "no-such-program")

    assert done.returncode == 127
    assert done.stderr == "Error: cannot run no-such-program: No such file or directory\n"


def test_the_command_runs_even_if_nothing_can_be_recorded(shop):
    shop.write(".linewhy.toml", "redact = [")
    done = shop.cli("run", "-m", "Try", "--", "sh", "-c", "echo ran; exit 4")

    assert (done.returncode, done.stdout) == (4, "ran\n")
    assert "not recorded: cannot read .linewhy.toml" in done.stderr
