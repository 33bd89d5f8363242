"""Running git."""

import os

# Hooks import this module, and most of them never run git.
TYPE_CHECKING = False
if TYPE_CHECKING:
    import subprocess

# Set inside git hooks, where they would point git at another repository or index.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def run_git(
    root: str, *arguments: str, feed: bytes = b"", timeout: float | None = 30
) -> "subprocess.CompletedProcess[bytes] | None":
    """Git's answer, whatever its exit code; None if git is missing or does not answer in time.

    It never inherits standard input, which in a server is the protocol's, and it takes no
    optional lock, so it cannot get in the way of the user's own git.
    """
    import subprocess

    environment = {k: v for k, v in os.environ.items() if k not in _REDIRECTIONS}
    command = ["git", "--no-optional-locks", "-C", root, *arguments]
    try:
        return subprocess.run(
            command, input=feed, capture_output=True, env=environment, timeout=timeout, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
