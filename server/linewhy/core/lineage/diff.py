"""The lines that two texts share, in order."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import compress, pairwise, repeat
from operator import ne, not_

from rapidfuzz.distance import Indel

from linewhy.core.lineage.lines import TELLING, Keyed, shared_ends, weight
from linewhy.core.lineage.shortest_edit import TooDifferent, shared_runs
from linewhy.core.lineage.sliding import Side, slide

# Start in the old list, start in the new list, length.
Run = tuple[int, int, int]

_NEARBY = 100
# One line alone more likely moved across the boilerplate.
_FEWEST_ANCHORS = 2
_REWRITTEN = re.compile("[nc]{8,}")


def common_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Run]:
    """A longest common subsequence."""
    start, end = shared_ends(old, new)
    runs = [(0, 0, start)]
    middles = old[start : len(old) - end], new[start : len(new) - end]
    if all(middles):
        numbers = {item: n for n, item in enumerate({*middles[0], *middles[1]})}
        a, b = (list(map(numbers.__getitem__, middle)) for middle in middles)
        blocks = Indel.editops(a, b).as_matching_blocks()
        runs += [(start + block.a, start + block.b, block.size) for block in blocks]
    runs.append((len(old) - end, len(new) - end, end))
    return [run for run in runs if run[2]]


def match_in_order(old: Side, new: Side) -> list[Run]:
    """The runs of shared lines. Indentation does not count."""
    olds, news = _changed(old.text, new.text)
    _anchor(old.text, new.text, olds, news)
    if len(old.keys) == len(new.keys) and olds != news:
        olds, news = _in_place(old.keys, new.keys, olds, news)
    for side, changed in ((old, olds), (new, news)):
        for n in changed:
            side.changed[n] = 1
    slide(old, new)
    slide(new, old)
    runs, i, j = [], 0, 0
    while (i := old.changed.find(0, i)) < len(old.keys):
        j = new.changed.find(0, j)
        size = min(old.kept_until(i) - i, new.kept_until(j) - j)
        runs.append((i, j, size))
        i, j = i + size, j + size
    return runs


def _changed(before: Keyed, after: Keyed) -> tuple[set[int], set[int]]:
    old, new = before.keys, after.keys
    start, end = shared_ends(old, new)
    old_middle, new_middle = range(start, len(old) - end), range(start, len(new) - end)
    if not old_middle or not new_middle:
        return set(old_middle), set(new_middle)
    olds, old_changed = _worth_matching(old, old_middle, after.counts)
    news, new_changed = _worth_matching(new, new_middle, before.counts)
    a, b = list(map(old.__getitem__, olds)), list(map(new.__getitem__, news))
    try:
        runs = list(shared_runs(a, b))
    except TooDifferent:
        runs = common_runs(a, b)
    done_old = done_new = 0
    for i, j, size in [*runs, (len(a), len(b), 0)]:
        old_changed.update(olds[done_old:i])
        new_changed.update(news[done_new:j])
        done_old, done_new = i + size, j + size
    return old_changed, new_changed


def _anchor(before: Keyed, after: Keyed, olds: set[int], news: set[int]) -> None:
    """Where boilerplate has outvoted the lines that name a block, match those lines first."""
    old, new = before.keys, after.keys
    lost = {
        key for key in {old[i] for i in olds} & {new[j] for j in news} if weight(key) >= TELLING
    }
    if not lost:
        return
    in_old, in_new = before.counts, after.counts
    unique = {key for key, count in in_old.items() if count == 1 == in_new.get(key)}
    if unique.isdisjoint(lost):
        return
    # Between two unique lines that did match, any others are in question.
    held = [
        [-1, *(n for n, key in enumerate(keys) if key in unique and n not in changed), len(keys)]
        for keys, changed in ((old, olds), (new, news))
    ]
    for (i, i_end), (j, j_end) in zip(*map(pairwise, held), strict=True):
        if min(i_end - i, j_end - j) < 3:
            continue
        a = [n for n in range(i + 1, i_end) if old[n] in unique and old[n] in lost]
        b = [n for n in range(j + 1, j_end) if new[n] in unique and new[n] in lost]
        runs = common_runs([old[n] for n in a], [new[n] for n in b])
        anchors = [(a[x + n], b[y + n]) for x, y, size in runs for n in range(size)]
        if len(anchors) < _FEWEST_ANCHORS:
            continue
        olds.difference_update(range(i, i_end))
        news.difference_update(range(j, j_end))
        for (x, y), (x_end, y_end) in pairwise([(i, j), *anchors, (i_end, j_end)]):
            gone, added = _changed(Keyed(old[x + 1 : x_end]), Keyed(new[y + 1 : y_end]))
            olds.update(x + 1 + n for n in gone)
            news.update(y + 1 + n for n in added)


def _worth_matching(
    keys: list[str], middle: range, other: Counter[str]
) -> tuple[list[int], set[int]]:
    """The lines that may have a partner, and the rest.

    A common line, such as `}`, in the midst of new ones is new too: it would match by chance.
    """
    often = 1 << (len(keys).bit_length() + 1) // 2
    counts = list(map(other.get, keys[middle.start : middle.stop], repeat(0)))
    # Each line is new, common or kept.
    kind_of = {count: "k" if count < often else "c" for count in set(counts)} | {0: "n"}
    kinds = "".join(map(kind_of.__getitem__, counts))
    for stretch in _REWRITTEN.finditer(kinds):
        first, last = stretch.span()
        for n in range(first, last) if "n" in stretch[0] else ():
            if kinds[n] == "c":
                near = kinds[max(first, n - _NEARBY) : n], kinds[n + 1 : min(last, n + 1 + _NEARBY)]
                new = [side.count("n") for side in near]
                if all(new) and 3 * (2 + sum(map(len, near)) - sum(new)) < sum(new):
                    counts[n] = 0
    return list(compress(middle, counts)), set(compress(middle, map(not_, counts)))


def _in_place(
    old: list[str], new: list[str], olds: set[int], news: set[int]
) -> tuple[set[int], set[int]]:
    """In a repetitive list, a shifted match can be as long as the true one, or longer."""
    differing = set(compress(range(len(old)), map(ne, old, new)))
    if len(differing) <= 2 * len(news):
        counts = Counter(old)
        if len(differing) == len(news) or all(counts[old[i]] > 1 for i in differing - olds):
            return differing, differing
    return olds, news
