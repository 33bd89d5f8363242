"""Unified diffs: reading and writing their hunks."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from linewhy.core.lineage.lines import split_lines

_HEADER = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")


class PatchError(ValueError):
    """The message completes "the patch ..."."""


class Hunk(NamedTuple):
    # How many lines of the old file lie above it; None after a bare `@@`.
    offset: int | None
    # Each starts with a space, `-` or `+`.
    rows: list[str]

    @property
    def old(self) -> list[str]:
        return [row[1:] for row in self.rows if row[0] != "+"]

    @property
    def new(self) -> list[str]:
        return [row[1:] for row in self.rows if row[0] != "-"]

    def rewritten(self, rewrite: Callable[[str], str]) -> "Hunk":
        """The hunk with each side's text passed through a function that keeps lines apart."""
        old, new = (iter(rewrite("\n".join(side)).split("\n")) for side in (self.old, self.new))
        rows = []
        for row in self.rows:
            texts = [next(side) for side, other in ((old, "+"), (new, "-")) if row[0] != other]
            rows.append(row[0] + min(texts, key=lambda text: text == row[1:]))
        return Hunk(self.offset, rows)


def parse_patch(text: str) -> list[Hunk]:
    """The hunks of one file's unified diff. File headers are skipped."""
    hunks: list[Hunk] = []
    # The old and new lines that the header has promised, and that have not come yet.
    owed = [0, 0]
    for number, row in enumerate(split_lines(text), 1):
        if row.startswith("@@"):
            header = _HEADER.match(row)
            owed = [int(count or 1) for count in header.groups()[1:]] if header else [0, 0]
            hunks.append(Hunk(max(0, int(header[1]) - bool(owed[0])) if header else None, []))
        elif not hunks or row.startswith("\\") or (not row and _is_past(hunks[-1], owed)):
            continue
        elif row[:1] not in " -+" or (row.startswith("--- a/") and max(owed) <= 0):
            raise PatchError(f"is not one file's unified diff: see its line {number}")
        else:
            # Editors strip the space of a blank context line.
            hunks[-1].rows.append(row or " ")
            owed = [owed[0] - (row[:1] != "+"), owed[1] - (row[:1] != "-")]
    if not any(hunk.rows for hunk in hunks):
        raise PatchError("has no hunk: each starts with a line such as @@ -3,2 +3,4 @@")
    return [hunk for hunk in hunks if hunk.rows]


def _is_past(hunk: Hunk, owed: list[int]) -> bool:
    return hunk.offset is not None and min(owed) <= 0


def rewritten_patch(text: str, rewrite: Callable[[str], str]) -> str:
    """Each side is rewritten as the text that it is, so that it matches the rewritten file."""
    return write_patch(hunk.rewritten(rewrite) for hunk in parse_patch(text))


def write_patch(hunks: Iterable[Hunk]) -> str:
    rows = []
    growth = 0
    for hunk in hunks:
        old, new = len(hunk.old), len(hunk.new)
        if hunk.offset is None:
            rows.append("@@")
        else:
            starts = hunk.offset + bool(old), max(0, hunk.offset + growth + bool(new))
            rows.append(f"@@ -{starts[0]},{old} +{starts[1]},{new} @@")
        growth += new - old
        rows += hunk.rows
    return "\n".join(rows) + "\n"
