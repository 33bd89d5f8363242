"""The state of an alignment: which old line each new line came from, and how."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import compress
from operator import ne

from linewhy.core.lineage.lines import Keyed
from linewhy.core.lineage.marks import Fate
from linewhy.core.lineage.sliding import Side

NONE = -1


class Pairing:
    def __init__(self, old: Sequence[str] | Keyed, new: Sequence[str] | Keyed) -> None:
        self.old, self.new = Side(old), Side(new)
        self.source = [NONE] * len(self.new.lines)
        self.target = [NONE] * len(self.old.lines)
        # By new line. A paired line with no entry is the same as its source.
        self.fates: dict[int, Fate] = {}
        # For a new line that was joined from several: those, the largest contribution first.
        self.joined: dict[int, list[int]] = {}
        # New lines that were paired, until a better account took their partner.
        self.released: set[int] = set()

    def pair_in_order(self, olds: Sequence[int], news: Sequence[int]) -> None:
        source, target, old, new = self.source, self.target, self.old.lines, self.new.lines
        for i, j in zip(olds, news, strict=True):
            source[j], target[i] = i, j
            if old[i] != new[j]:
                self.fates[j] = Fate.REFORMATTED

    def pair_run(self, i: int, j: int, size: int) -> None:
        """As `pair_in_order`, by slices, since a keystroke pairs thousands of lines."""
        olds, news = range(i, i + size), range(j, j + size)
        self.source[j : j + size], self.target[i : i + size] = olds, news
        old, new = self.old.lines[i : i + size], self.new.lines[j : j + size]
        if old != new:
            self.fates |= dict.fromkeys(compress(news, map(ne, old, new)), Fate.REFORMATTED)

    def pair(self, i: int, j: int, fate: Fate) -> None:
        self.source[j], self.target[i] = i, j
        self.fates[j] = fate

    def release(self, olds: Iterable[int], news: Iterable[int]) -> None:
        """Undo the pairs that these lines are in, to make way for a better account of them."""
        for j in [*news, *(self.target[i] for i in olds)]:
            if j != NONE and (i := self.source[j]) != NONE:
                self.source[j] = self.target[i] = NONE
                self.fates.pop(j, None)
                self.joined.pop(j, None)
                self.released.add(j)

    def is_unpaired(self, j: int) -> bool:
        return self.source[j] == NONE

    def is_one_to_one(self, j: int) -> bool:
        """Whether the line is unpaired, or paired in order with an equal line."""
        i = self.source[j]
        return i == NONE or (
            self.fates.get(j) != Fate.MOVED and self.old.keys[i] == self.new.keys[j]
        )

    def unpaired_old(self) -> list[int]:
        return _positions(self.target)

    def unpaired_new(self) -> list[int]:
        return _positions(self.source)

    def rewritten(self) -> list[int]:
        """The new lines that are altered, or that replace another."""
        return [j for j, fate in self.fates.items() if fate >= Fate.ALTERED]

    def survives(self, j: int) -> bool:
        return self.source[j] != NONE and self.fates.get(j, Fate.SAME) < Fate.ALTERED

    def follows(self, earlier: int, j: int, slack: int = 0) -> bool:
        """Whether two new lines are neighbours in both texts, with at most `slack` between."""
        return 0 <= self.old_distance(earlier, j) <= slack + 1 and j - earlier <= slack + 1

    def old_distance(self, earlier: int, j: int) -> int:
        """How far apart the sources of two new lines are. Negative if one has none."""
        above = max(self.joined.get(earlier, (self.source[earlier],)))
        return NONE if above == NONE else min(self.joined.get(j, (self.source[j],))) - above

    def runs(self, lines: Iterable[int], slack: int = 0) -> Iterator[list[int]]:
        """These paired new lines, in runs of which each follows the last."""
        run: list[int] = []
        for j in lines:
            if run and not self.follows(run[-1], j, slack):
                yield run
                run = []
            run.append(j)
        if run:
            yield run

    def pieces(self, lines: Iterable[int]) -> Iterator[list[int]]:
        """These new lines, where they survive, in runs that are unbroken in both texts."""
        return self.runs(filter(self.survives, lines))

    def gaps(self) -> Iterator[tuple[list[int], list[int]]]:
        """The unpaired old and new lines between each two lines that stayed in order."""
        done = 0
        for j in self.unpaired_new():
            if j < done:
                continue
            first, done = self._in_order(j, -1), self._in_order(j, 1)
            low = self.source[first] if first >= 0 else -1
            high = self.source[done] if done < len(self.source) else len(self.target)
            olds = [i for i in range(low + 1, high) if self.target[i] == NONE]
            if olds:
                yield olds, [n for n in range(j, done) if self.source[n] == NONE]

    def _in_order(self, j: int, step: int) -> int:
        while 0 <= j < len(self.source) and (
            self.source[j] == NONE or self.fates.get(j) == Fate.MOVED
        ):
            j += step
        return j


def _positions(partners: list[int]) -> list[int]:
    # Few lines are unpaired, and `index` scans in C.
    found = [-1]
    with suppress(ValueError):
        while True:
            found.append(partners.index(NONE, found[-1] + 1))
    return found[1:]
