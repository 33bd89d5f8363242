"""A small work tree's dirty files without starting git, for a process that asks again and again.

Git is asked once. From then on its answer holds, with any file that was written since, until a
folder gains or loses a name, an ignore file changes, or git itself does something.
"""

import os
import time
from typing import NamedTuple

from linewhy.core.capture.worktree_git import GitState, stamp, status
from linewhy.core.git import run_git
from linewhy.core.location import Location
from linewhy.core.privacy.exclusions import is_day_file

# With more, looking at each from Python takes longer than git does.
_MOST_PATHS = 600
_MOST_INDEX_BYTES = 100 * _MOST_PATHS
_SECOND = 1_000_000_000

Stamps = dict[str, list[int] | None]


class _Sight(NamedTuple):
    nanoseconds: int
    controls: Stamps
    files: Stamps
    unlisted: set[str]
    folders: dict[str, tuple[list[int] | None, set[str]]]


class TreeWatch:
    def __init__(self, location: Location) -> None:
        self._location = location
        self._is_worthwhile = False
        self._known: tuple[_Sight, GitState, list[str]] | None = None

    def status(self) -> tuple[GitState, list[str]] | None:
        """As git's, but it may also name a file that was written and is clean again."""
        if (known := self._known) and (written := self._written(known[0], known[2])) is not None:
            return known[1], sorted({*known[2], *written})
        # A hook asks only once, and a process that git keeps surprising gains nothing.
        sight = self._look() if self._is_worthwhile and not known else None
        answer = status(self._location, None)
        self._known = (sight, *answer) if sight and answer else None
        self._is_worthwhile = (
            answer is not None and sum(answer[0].index_stamp[2:3]) < _MOST_INDEX_BYTES
        )
        return answer

    def _look(self) -> _Sight | None:
        started, root = time.time_ns(), self._location.root
        controls = {path: stamp(path) for path in self._controls()}
        options = "-z", "--cached", "--others", "--exclude-standard", "--directory"
        listed = run_git(root, "ls-files", *options)
        if listed is None or listed.returncode:
            return None
        names = os.fsdecode(listed.stdout).split("\0")[:-1]
        count = len(names)
        # Git names a folder with no tracked file as a whole, and an empty one too.
        for name in names:
            if len(names) > _MOST_PATHS:
                return None
            if name.endswith("/"):
                inside = _names_in(f"{root}/{name}")
                names += [name + n + "/" * os.path.isdir(f"{root}/{name}{n}") for n in inside]
        folders = {""} | {
            "/".join(n.split("/")[:depth]) for n in names for depth in range(n.count("/") + 1)
        }
        return _Sight(
            started,
            controls,
            {name: stamp(f"{root}/{name}") for name in names if not name.endswith("/")},
            set(names[count:]),
            {f: (stamp(f"{root}/{f}"), _names_in(f"{root}/{f}")) for f in folders},
        )

    def _controls(self) -> list[str]:
        own, common = self._location.git_dir or "", self._location.git_common_dir or ""
        shared = "info/exclude", "logs/refs/stash", f"refs/heads/{self._location.branch()}"
        return [
            *(os.path.join(own, name) for name in ("index", "HEAD", "logs/HEAD")),
            *(os.path.join(common, name) for name in shared),
        ]

    def _written(self, sight: _Sight, dirty: list[str]) -> list[str] | None:
        """The files that may have been written since; None if git must be asked."""
        root = self._location.root

        def may_differ(path: str, then: list[int] | None) -> bool:
            # A second write within the tick of the file system's clock leaves the same stamp.
            tick = _SECOND // 50 if then and then[0] % _SECOND else 2 * _SECOND
            return stamp(path) != then or bool(then and then[0] > sight.nanoseconds - tick)

        if any(stamp(path) != then for path, then in sight.controls.items()):
            return None
        for folder, (then, names) in sight.folders.items():
            if may_differ(f"{root}/{folder}", then) and _names_in(f"{root}/{folder}") != names:
                return None
        written = [name for name, then in sight.files.items() if may_differ(f"{root}/{name}", then)]
        # In a folder with no tracked file, one that git did not name may be ignored.
        unknown = sight.unlisted.difference(dirty)
        unsure = (name.endswith(".gitignore") or name in unknown for name in written)
        return None if any(unsure) else written


def _names_in(folder: str) -> set[str]:
    try:
        return {name for name in os.listdir(folder) if not is_day_file(name)}
    except OSError:
        return set()
