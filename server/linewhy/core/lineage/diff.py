"""The lines that two texts share, in order."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import compress, pairwise

from rapidfuzz.distance import Indel

from linewhy.core.lineage.lines import shared_ends

# Start in the old list, start in the new list, length.
Run = tuple[int, int, int]

# How far a block is slid in search of its best place.
_LONGEST_SLIDE = 100
_CLOSERS = ("}", ")", "]", "</", "end")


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


class Side:
    """One of two texts, and which of its lines the other lacks."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.keys = list(map(str.strip, lines))
        # One more at the end, so that a scan needs no bounds check.
        self.changed = bytearray(b"\1" * len(lines) + b"\0")

    def kept(self) -> list[int]:
        flags = self.changed[:-1].translate(bytes.maketrans(b"\0\1", b"\1\0"))
        return list(compress(range(len(self.lines)), flags))


def match_in_order(old: Side, new: Side) -> tuple[list[int], list[int]]:
    """The positions of the shared lines in each text. Indentation does not count."""
    runs = common_runs(old.keys, new.keys)
    for i, j, size in _in_place(old.keys, new.keys, runs) or runs:
        old.changed[i : i + size] = new.changed[j : j + size] = bytes(size)
    _slide(old, new)
    _slide(new, old)
    return old.kept(), new.kept()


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


def _slide(side: Side, other: Side) -> None:
    """Move each block of changed lines that could stand in several places to its best one."""
    changed, keys = side.changed, side.keys
    partners = [-1, *other.kept(), len(other.lines)]
    kept = end = 0
    while (start := changed.find(1, end)) >= 0:
        kept += start - end
        end = changed.find(0, start)
        size = highest = 0
        while size != end - start:
            size = end - start
            while start > 0 and keys[start - 1] == keys[end - 1]:
                changed[start - 1], changed[end - 1] = 1, 0
                start, end, kept = changed.rfind(0, 0, start) + 1, end - 1, kept - 1
            highest = start
            while end < len(keys) and keys[start] == keys[end]:
                changed[start], changed[end] = 0, 1
                start, end, kept = start + 1, changed.find(0, end), kept + 1
        if highest < start:
            rise = _best_rise(side, other, partners, range(start, end), kept, start - highest)
            changed[start:end] = bytes(size)
            start, end, kept = start - rise, end - rise, kept - rise
            changed[start:end] = b"\1" * size


def _best_rise(
    side: Side, other: Side, partners: list[int], block: range, kept: int, room: int
) -> int:
    options = []
    reindented = 0
    for rise in range(min(room, _LONGEST_SLIDE) + 1):
        start, end = block.start - rise, block.stop - rise
        if rise:
            partner = other.lines[partners[kept - rise + 1]]
            reindented += (side.lines[end] != partner) - (side.lines[start] != partner)
        # Facing a change in the other text, the block is a replacement: the likelier story.
        alone = partners[kept - rise + 1] - partners[kept - rise] == 1
        cuts = _cut_cost(side, start) + _cut_cost(side, end) if alone else 0
        options.append((reindented, alone, cuts, rise))
    return min(options)[-1]


def _cut_cost(side: Side, at: int) -> int:
    """People add and remove whole blocks: a cut is likely at low indentation, after a blank."""
    following = next((n for n in range(at, min(at + 20, len(side.keys))) if side.keys[n]), None)
    cost = 0
    if following is not None:
        line = side.lines[following].expandtabs(4)
        cost += 2 * (len(line) - len(line.lstrip())) + 3 * line.lstrip().startswith(_CLOSERS)
    if at > 0 and not side.keys[at - 1]:
        return cost - 4
    return cost - 3 * (following != at)
