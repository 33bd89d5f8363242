"""Piecing a file together from a patch and the last recorded version.

Where a hunk fits that version, the result is whole. Elsewhere, UNKNOWN lines keep the hunks apart
and at about their line numbers.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from linewhy.core.lineage.diff import Run, common_runs
from linewhy.core.lineage.lines import UNKNOWN, skeleton, weight
from linewhy.core.lineage.patches import Hunk

_FARTHEST_LINE = 50_000
# Less than this in common with a hunk, and a stretch of the version is not where the hunk goes.
_OVERLAP_WEIGHT = 12

Places = dict[str, list[int]]


class Rebuilt(NamedTuple):
    before: list[str]
    after: list[str]
    unchanged: list[Run]


def rebuild(base: list[str] | None, hunks: list[Hunk]) -> Rebuilt:
    creates = hunks[0].offset == 0 and not hunks[0].old
    base = base or ([] if creates else [UNKNOWN])
    index = cache(partial(_index, base))
    spans: list[tuple[int, int, bool, Hunk]] = []
    drift = 0
    for hunk in hunks:
        expected = None if hunk.offset is None else min(hunk.offset + drift, _FARTHEST_LINE)
        # A formatter may have run since that version.
        for key_of in (str.strip, _unformatted):
            span = _locate(*index(key_of), list(map(key_of, hunk.old)), expected)
            if span[2]:
                break
        spans.append((*span, hunk))
        drift = span[0] - hunk.offset if span[2] and hunk.offset is not None else drift
    rows: list[str] = []
    done = 0
    for start, stop, fits, hunk in sorted(spans, key=lambda span: span[0]):
        rows += [" " + line for line in base[done:start]]
        rows += [" " + UNKNOWN] * (start - max(done, len(base)))
        above = [" " + UNKNOWN] if rows or hunk.offset != 0 else []
        rows += hunk.rows if fits else [*above, *hunk.rows, " " + UNKNOWN]
        done = max(done, stop)
    rows += [" " + line for line in base[done:]]
    whole = Hunk(0, rows)
    return Rebuilt(whole.old, whole.new, _context_runs(rows))


def _index(lines: list[str], key_of: Callable[[str], str]) -> tuple[list[str], Places]:
    keys = list(map(key_of, lines))
    places = defaultdict(list)
    for n, key in enumerate(keys):
        places[key].append(n)
    return keys, places


def _unformatted(line: str) -> str:
    return skeleton(line).decode()


def _locate(
    keys: list[str], places: Places, old: list[str], expected: int | None
) -> tuple[int, int, bool]:
    """The stretch of the version that a hunk replaces, and whether its content showed that."""
    if not old:
        return (len(keys), len(keys), not keys) if expected is None else (expected, expected, True)
    rarest = min(range(len(old)), key=lambda n: len(places.get(old[n], ())))
    starts = [n - rarest for n in places.get(old[rarest], ()) if n >= rarest]
    starts = [start for start in starts if keys[start : start + len(old)] == old]
    if len(starts) > 1:
        distances = sorted((abs(start - (expected or 0)), start) for start in starts)
        if expected is None or distances[1][0] <= 2 * distances[0][0]:
            return _vacancy(keys, len(old), expected)
        starts = [distances[0][1]]
    if starts and _is_plausible(sum(map(weight, old)), starts[0], expected, UNKNOWN in places):
        return starts[0], starts[0] + len(old), True
    return _overlap(keys, places, old, expected) or _vacancy(keys, len(old), expected)


def _is_plausible(evidence: int, start: int, expected: int | None, is_partial: bool) -> bool:
    """The farther from its line number, the more a hunk must share with the place."""
    if expected is None or not is_partial:
        return True
    return abs(start - expected) <= 2 + evidence


def _overlap(
    keys: list[str], places: Places, old: list[str], expected: int | None
) -> tuple[int, int, bool] | None:
    votes: dict[int, float] = defaultdict(float)
    for n, key in enumerate(old):
        if 0 < len(found := places.get(key, ())) <= 20:
            for place in found:
                votes[place - n] += weight(key) / len(found)
    if not votes:
        return None
    shift = max(votes, key=lambda s: votes[s] / (1 + abs(s - (expected or s)) / 50))
    low = max(0, shift - 3)
    window = keys[low : max(low, shift + len(old) + 3)]
    runs = [run for run in common_runs(window, old) if any(map(weight, old[run[1] :][: run[2]]))]
    evidence = sum(weight(key) for _, n, size in runs for key in old[n : n + size])
    if evidence < _OVERLAP_WEIGHT or not _is_plausible(
        evidence, shift, expected, UNKNOWN in places
    ):
        return None
    start, stop = low + runs[0][0], low + runs[-1][0] + runs[-1][2]
    for key in reversed(old[: runs[0][1]]):
        start -= start > 0 and keys[start - 1] in (UNKNOWN, key)
    for key in old[runs[-1][1] + runs[-1][2] :]:
        stop += stop < len(keys) and keys[stop] in (UNKNOWN, key)
    return start, stop, True


def _vacancy(keys: list[str], size: int, expected: int | None) -> tuple[int, int, bool]:
    """The unknown lines nearest to where the hunk should be."""
    start = len(keys) if expected is None else max(0, expected - 1)
    if start >= len(keys):
        return start, start + size + 2, False
    near = range(max(0, start - 30), min(len(keys), start + 30))
    vacant = [n for n in near if keys[n] == UNKNOWN]
    stop = start = min(vacant, key=lambda n: abs(n - start), default=start)
    while stop < min(len(keys), start + size + 2) and keys[stop] == UNKNOWN:
        stop += 1
    return start, stop, False


def _context_runs(rows: list[str]) -> list[Run]:
    runs: list[Run] = []
    i = j = size = 0
    for row in [*rows, "-"]:
        if row[0] == " ":
            size += 1
            continue
        if size:
            runs.append((i, j, size))
        i, j, size = i + size + (row[0] == "-"), j + size + (row[0] == "+"), 0
    return runs
