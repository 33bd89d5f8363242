"""Pairing lines that a formatter rewrote, split or joined."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache

from linewhy.core.lineage.formatting import Style, canonical
from linewhy.core.lineage.lines import TELLING, skeleton, weight
from linewhy.core.lineage.marks import Fate
from linewhy.core.lineage.moves import MOVED_WEIGHT
from linewhy.core.lineage.pairing import NONE, Pairing

_CANDIDATES = 12
_LONGEST_GROUP = 400
_LONGEST_LINE = 20_000

Skeletons = Callable[[int], bytes]


def regroup(pairing: Pairing, style: Style) -> None:
    old, new = pairing.old.keys, pairing.new.keys
    of_old = cache(lambda i: skeleton(old[i]))
    of_new = cache(lambda j: skeleton(new[j]))
    by_start = defaultdict(list)
    for i in pairing.unpaired_old():
        if of_old(i) and len(old[i]) <= _LONGEST_LINE:
            by_start[of_old(i)[:1]].append(i)
    ceilings = _ceilings(pairing)
    floor = done = 0
    singles = []
    for j, key in enumerate(new):
        if j < done:
            continue
        if pairing.source[j] != NONE:
            if weight(key) >= TELLING:
                floor = pairing.source[j] + 1
            continue
        starts = by_start.get(of_new(j)[:1], [])
        at = bisect_left(starts, floor)
        for i in starts[at : at + _CANDIDATES] + starts[max(0, at - _CANDIDATES) : at][::-1]:
            if pairing.target[i] != NONE or old[i] == key:
                continue
            group = _group(pairing, of_old, of_new, i, j)
            if group is None:
                continue
            olds, news = group
            in_place = floor <= i < ceilings[j]
            # A lone bracket says nothing of where it came from, unless the line above does.
            if not any(weight(new[n]) for n in news) and not _continues(pairing, i, j):
                continue
            if not in_place and sum(weight(new[n]) for n in news) < MOVED_WEIGHT:
                continue
            if _tokens(old, olds, style) == _tokens(new, news, style):
                fate = Fate.REFORMATTED if in_place else Fate.MOVED
                pair_group(pairing, olds, news, fate)
                floor, done = olds.stop if in_place else floor, news.stop
                singles += [(i, j)] * (len(olds) == len(news) == 1)
                break
    _release_chance_matches(pairing, singles)


def _continues(pairing: Pairing, i: int, j: int) -> bool:
    above = j > 0 and i > 0 and pairing.target[i - 1] != NONE and pairing.source[j - 1] != NONE
    return above or pairing.source[j + 1 : j + 2] == [i + 1] or j + 1 == len(pairing.source)


def _release_chance_matches(pairing: Pairing, singles: list[tuple[int, int]]) -> None:
    """Boilerplate that stands between new lines was typed with them, in the writer's own style."""
    new = pairing.new.keys
    between = [
        (i, j)
        for i, j in singles
        if 0 < j < len(new) - 1 and all(pairing.is_unpaired(n) and new[n] for n in (j - 1, j + 1))
    ]
    counts = Counter(pairing.old.keys if between else ())
    for i, j in between:
        if counts[pairing.old.keys[i]] > 2:
            pairing.release(range(0), range(j, j + 1))


def _ceilings(pairing: Pairing) -> list[int]:
    """For each new line, where the next telling line that stayed came from."""
    ceilings = []
    ceiling = len(pairing.target)
    for key, i in zip(reversed(pairing.new.keys), reversed(pairing.source), strict=True):
        if i != NONE and weight(key) >= TELLING:
            ceiling = i
        ceilings.append(ceiling)
    return ceilings[::-1]


def _group(
    pairing: Pairing, of_old: Skeletons, of_new: Skeletons, i: int, j: int
) -> tuple[range, range] | None:
    """The fewest whole lines from `i` and from `j` that have the same skeleton."""
    a, b = of_old(i), of_new(j)
    old_end, new_end = i + 1, j + 1
    while a != b:
        if old_end - i + new_end - j > _LONGEST_GROUP:
            return None
        if b.startswith(a) and old_end < len(pairing.target):
            a, b = of_old(old_end), b[len(a) :]
            old_end += 1
        elif a.startswith(b) and new_end < len(pairing.source):
            a, b = a[len(b) :], of_new(new_end)
            new_end += 1
        else:
            return None
    olds = _with_closers(pairing.old.keys, range(i, old_end))
    news = _with_closers(pairing.new.keys, range(j, new_end))
    if len(olds) > old_end - i and len(news) > new_end - j:
        # Both go on to close the same bracket, on a line that has not changed.
        shared = min(olds.stop - old_end, news.stop - new_end)
        olds, news = olds[:-shared], news[:-shared]
    partners = [*news, *(pairing.target[n] for n in olds if pairing.target[n] != NONE)]
    return (olds, news) if all(map(pairing.is_one_to_one, partners)) else None


def _with_closers(keys: list[str], group: range) -> range:
    end = group.stop
    depth = sum(keys[n].count("(") - keys[n].count(")") for n in group)
    while depth > 0 and end < len(keys) and keys[end][:1] == ")" and not skeleton(keys[end]):
        depth -= keys[end].count(")")
        end += 1
    return range(group.start, end)


def _tokens(keys: list[str], group: range, style: Style) -> list[str]:
    following = next((key for key in keys[group.stop : group.stop + 3] if key), "")
    lines = keys[group.start : group.stop]
    continued = [line.removesuffix("\\") for line in lines[:-1]]
    return canonical(" ".join([*continued, lines[-1]]), following, style)


def pair_group(pairing: Pairing, olds: range, news: range, fate: Fate) -> None:
    """Pair each new line with the old lines that its characters came from."""
    pairing.release(olds, news)
    spans = []
    end = 0
    for i in olds:
        start, end = end, end + len(skeleton(pairing.old.keys[i]))
        spans.append((start, end, i))
        pairing.target[i] = news.start
    end = 0
    for j in news:
        start, end = end, end + len(skeleton(pairing.new.keys[j]))
        shares = [(max(start, a) - min(end, b), i) for a, b, i in spans]
        sources = [i for share, i in sorted(shares) if share < 0] or [olds.start]
        pairing.pair(sources[0], j, fate)
        if len(sources) > 1:
            pairing.joined[j] = sources
