"""Myers's shortest edit script, searched from both ends.

Many scripts are equally short. This search tends to pick the one that `git diff` shows, so that
an answer agrees with what a reviewer saw.
"""

from collections.abc import Iterator

from linewhy.core.lineage.lines import shared_ends

_FAR = 1 << 40
_LONGEST_SEARCH = 160
_STRIDE = 16


class TooDifferent(Exception):
    """So many lines differ that a search in Python is too slow. Any longest match will do."""


def shared_runs(
    old: list[str], new: list[str], i: int = 0, j: int = 0
) -> Iterator[tuple[int, int, int]]:
    """The runs of shared items: start in `old` plus `i`, start in `new` plus `j`, length."""
    start, end = shared_ends(old, new)
    yield i, j, start
    a, b = old[start : len(old) - end], new[start : len(new) - end]
    if a and b:
        x, y = _midpoint(a, b)
        yield from shared_runs(a[:x], b[:y], i + start, j + start)
        yield from shared_runs(a[x:], b[y:], i + start + x, j + start + y)
    yield i + len(old) - end, j + len(new) - end, end


def _midpoint(a: list[str], b: list[str]) -> tuple[int, int]:
    """Where the two searches meet. Each keeps, by diagonal `x - y`, the farthest x it reached."""
    n, m = len(a), len(b)
    odd = (n - m) % 2
    ahead, behind = {0: 0}, {n - m: n}
    for cost in range(1, _LONGEST_SEARCH // 2 + 1) if abs(n - m) <= _LONGEST_SEARCH else ():
        for k in _diagonals(0, cost, n, m):
            x = max(ahead.get(k - 1, -_FAR) + 1, ahead.get(k + 1, -_FAR))
            while x < n and x - k < m and a[x] == b[x - k]:
                x += 1
                # Comparing slices runs in C.
                while (
                    not x % _STRIDE
                    and (stop := x + _STRIDE) <= n
                    and a[x:stop] == b[x - k : stop - k]
                ):
                    x = stop
            ahead[k] = x
            if odd and behind.get(k, _FAR) <= x:
                return x, x - k
        for k in _diagonals(n - m, cost, n, m):
            x = min(behind.get(k - 1, _FAR), behind.get(k + 1, _FAR) - 1)
            while x > 0 and x - k > 0 and a[x - 1] == b[x - k - 1]:
                x -= 1
                while (
                    not x % _STRIDE
                    and (stop := x - _STRIDE) >= max(0, k)
                    and a[stop:x] == b[stop - k : x - k]
                ):
                    x = stop
            behind[k] = x
            if not odd and x <= ahead.get(k, -_FAR):
                return x, x - k
    raise TooDifferent


def _diagonals(middle: int, cost: int, n: int, m: int) -> range:
    high = middle + cost
    return range(min(high, n - (high - n) % 2), max(middle - cost, -m) - 1, -2)
