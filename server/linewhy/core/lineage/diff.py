"""The lines that two texts share, in order."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import pairwise

from rapidfuzz.distance import Indel

from linewhy.core.lineage.lines import shared_ends
from linewhy.core.lineage.shortest_edit import shared_runs
from linewhy.core.lineage.sliding import Side, slide

# Start in the old list, start in the new list, length.
Run = tuple[int, int, int]

# Past this many differing lines, a search in Python is too slow, and any longest match will do.
_LONGEST_SEARCH = 400
_NEARBY = 100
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


def match_in_order(old: Side, new: Side) -> tuple[list[int], list[int]]:
    """The positions of the shared lines in each text. Indentation does not count."""
    runs = _likeliest_runs(old.keys, new.keys)
    for i, j, size in _in_place(old.keys, new.keys, runs) or runs:
        old.changed[i : i + size] = new.changed[j : j + size] = bytes(size)
    slide(old, new)
    slide(new, old)
    return old.kept(), new.kept()


def _likeliest_runs(old: list[str], new: list[str]) -> list[Run]:
    start, end = shared_ends(old, new)
    runs = [(0, 0, start)]
    if start + end < min(len(old), len(new)):
        olds = _worth_matching(old, range(start, len(old) - end), Counter(new))
        news = _worth_matching(new, range(start, len(new) - end), Counter(old))
        numbers = {key: n for n, key in enumerate(old)}
        a, b = [numbers[old[i]] for i in olds], [numbers[new[j]] for j in news]
        near = Indel.distance(a, b) <= _LONGEST_SEARCH
        for i, j, size in shared_runs(a, b) if near else common_runs(a, b):
            last = size - 1
            if size and olds[i + last] - olds[i] == news[j + last] - news[j] == last:
                runs.append((olds[i], news[j], size))
            else:
                runs += [(olds[i + n], news[j + n], 1) for n in range(size)]
    return [*runs, (len(old) - end, len(new) - end, end)]


def _worth_matching(keys: list[str], middle: range, other: Counter[str]) -> list[int]:
    """A common line, such as `}`, in the midst of new ones is new too: it matches by chance."""
    often = 1 << (len(keys).bit_length() + 1) // 2
    counts = [other.get(keys[n], 0) for n in middle]
    # Each line is new, common or kept.
    kinds = "".join(["n" if not count else "k" if count < often else "c" for count in counts])
    dropped = set()
    for stretch in _REWRITTEN.finditer(kinds):
        first, last = stretch.span()
        for n in range(first, last):
            near = kinds[max(first, n - _NEARBY) : n], kinds[n + 1 : min(last, n + 1 + _NEARBY)]
            new = [side.count("n") for side in near]
            common = 2 + sum(map(len, near)) - sum(new)
            if kinds[n] == "c" and all(new) and 3 * common < sum(new):
                dropped.add(n)
    return [middle[n] for n, count in enumerate(counts) if count and n not in dropped]


def _in_place(old: list[str], new: list[str], runs: list[Run]) -> list[Run] | None:
    """In a repetitive list, a shifted match can be as long as the true one, or longer."""
    if len(old) != len(new) or all(i == j for i, j, _ in runs):
        return None
    differing = [n for n, (a, b) in enumerate(zip(old, new, strict=True)) if a != b]
    unmatched = len(new) - sum(size for _, _, size in runs)
    counts = Counter(old)
    if len(differing) > 2 * unmatched or any(
        counts[key] == 1 for i, j, size in runs if i != j for key in old[i : i + size]
    ):
        return None
    edges = [-1, *differing, len(new)]
    return [(a + 1, a + 1, b - a - 1) for a, b in pairwise(edges)]
