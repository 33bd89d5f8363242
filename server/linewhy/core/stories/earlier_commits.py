"""What a file held in git before some moment."""

import os

from linewhy.core.capture.worktree_git import stamp
from linewhy.core.clock import SECOND, now
from linewhy.core.git import run_git
from linewhy.core.location import Location
from linewhy.core.source_files import decode

_MOST_IN_A_SECOND = 20


def committed_before(location: Location, path: str, time: int) -> str:
    """The file's text in the last commit that is certainly older than `time`; empty if none."""
    if location.git_common_dir is None or time > now():
        return ""
    limits = f"--before=@{time // SECOND} +0000", f"-{_MOST_IN_A_SECOND}"
    listed = run_git(location.root, "rev-list", "--timestamp", *limits, "HEAD", "--", timeout=1)
    for row in decode(listed.stdout).splitlines() if listed else ():
        second, commit = row.split()
        # A commit's time is in whole seconds, but that of its object's file is finer.
        written = stamp(os.path.join(location.git_common_dir, "objects", commit[:2], commit[2:]))
        if int(second) < time // SECOND or (written and written[0] < 1000 * time):
            shown = run_git(location.root, "cat-file", "blob", f"{commit}:{path}", timeout=1)
            return decode(shown.stdout) if shown else ""
    return ""
