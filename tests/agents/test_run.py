import os
import signal
import subprocess
import sys

import pytest

from tests.agents.players import activities, reasons, stored_bytes
from tests.workspace import LINEWHY, Workspace

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses sh and POSIX signals")

WAITS = """import signal, sys, time
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
open("new.py", "w").write("STARTED = True\\n")
print("ready", sys.stdin.isatty(), flush=True)
if sys.stdin.isatty(): input()
else: time.sleep(60)"""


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
    command = [LINEWHY, "run", "-m", "Start", "--", sys.executable, "-c", WAITS]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=shop.root, start_new_session=True, **pipes) as run:
        assert run.stdout.readline() == "ready False\n"
        run.send_signal(signal.SIGINT)
        assert run.stdout.readline() == "interrupted\n"
        run.terminate()

    assert run.returncode == -signal.SIGTERM
    assert reasons(shop, "new.py") == ["Start"]


def test_the_command_has_the_terminal_and_gets_each_interrupt_once(shop):
    import fcntl
    import pty
    import termios

    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        [LINEWHY, "run", "-m", "Start", "--", sys.executable, "-c", WAITS],
        cwd=shop.root,
        stdin=terminal,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ) as run:
        assert run.stdout.readline() == "ready True\n"
        os.write(keyboard, b"\x03")
        assert run.stdout.readline() == "interrupted\n"
        if sys.platform == "linux":
            run.send_signal(signal.SIGINT)
            assert run.stdout.readline() == "interrupted\n"
        os.write(keyboard, b"\n")
        assert run.stdout.read() == ""
    os.close(keyboard)
    os.close(terminal)

    assert run.returncode == 0


def test_a_missing_command_is_an_error(shop):
    done = shop.cli("run", "-m", "Try", "--", "no-such-program")

    assert done.returncode == 127
    assert done.stderr == "Error: cannot run no-such-program: No such file or directory\n"


def test_the_command_runs_even_if_nothing_can_be_recorded(shop):
    shop.write(".linewhy.toml", "redact = [")
    done = shop.cli("run", "-m", "Try", "--", "sh", "-c", "echo ran; exit 4")

    assert (done.returncode, done.stdout) == (4, "ran\n")
    assert "not recorded: cannot read .linewhy.toml" in done.stderr
