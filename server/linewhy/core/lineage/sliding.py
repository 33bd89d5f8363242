"""Placing a block of changed lines that could stand in several places."""

from collections.abc import Sequence
from itertools import compress

from linewhy.core.lineage.lines import Keyed

# How far a block is slid in search of its best place.
_LONGEST_SLIDE = 100
_CLOSERS = ("}", ")", "]", "</", "end")


class Side:
    """One of two texts, and which of its lines the other lacks."""

    def __init__(self, lines: Sequence[str] | Keyed) -> None:
        self.text = lines if isinstance(lines, Keyed) else Keyed(lines)
        self.lines, self.keys = self.text.lines, self.text.keys
        # One more at the end, so that a scan needs no bounds check.
        self.changed = bytearray(len(self.lines) + 1)

    def kept_until(self, start: int) -> int:
        return found if (found := self.changed.find(1, start)) >= 0 else len(self.lines)

    def kept(self) -> list[int]:
        flags = self.changed[:-1].translate(bytes.maketrans(b"\0\1", b"\1\0"))
        return list(compress(range(len(self.lines)), flags))


def slide(side: Side, other: Side) -> None:
    """Move each block of changed lines that could stand in several places to its best one."""
    changed, keys = side.changed, side.keys
    partners: list[int] = []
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
            partners = partners or [-1, *other.kept(), len(other.lines)]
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
