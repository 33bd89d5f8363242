"""Telling lines that were merged in from another version from lines that are only alike."""

from collections.abc import Callable
from typing import NamedTuple

from linewhy.core.lineage.lines import is_conflict_mark, weight
from linewhy.core.lineage.pairing import Pairing

# What a piece must weigh with none of the neighbours that it had, or with one.
_ALONE_WEIGHT = 40
_BESIDE_WEIGHT = 6
_ANCHOR_REACH = 8


class Merge(NamedTuple):
    """The pairing is of that version with the text. Both tests are of the pairing's new lines."""

    pairing: Pairing
    is_rare: Callable[[int], bool]
    has_owner: Callable[[int], bool]

    def brought(self, piece: list[int]) -> bool:
        ends = (piece[0], -1), (piece[-1], 1)
        beside = [(n, step) for j, step in ends if (n := self._neighbour(j, step)) is not None]
        if len(beside) == len(ends):
            return True
        # Short of that, boilerplate is no evidence, in the piece or beside it.
        if not any(map(self.is_rare, piece)):
            return False
        is_anchored = any(self._leads_to_rare_line(n, step) for n, step in beside)
        heaviness = sum(weight(self.pairing.new.keys[j]) for j in piece)
        return heaviness >= (_BESIDE_WEIGHT if is_anchored else _ALONE_WEIGHT)

    def _neighbour(self, j: int, step: int) -> int | None:
        """The line, or the end of the text, that was beside `j` in the version too."""
        pairing, n = self.pairing, j + step
        # Another branch may have added its lines at the same place.
        while self._is_inside(n) and pairing.is_unpaired(n) and self.has_owner(n):
            n += step
        if not self._is_inside(n):
            return n if self._was_at_the_end(j, step) else None
        was_beside = pairing.survives(n) and pairing.old_distance(min(j, n), max(j, n)) in (0, 1)
        return n if was_beside or is_conflict_mark(pairing.new.lines[n]) else None

    def _leads_to_rare_line(self, start: int, step: int) -> bool:
        pairing = self.pairing
        if not self._is_inside(start) or is_conflict_mark(pairing.new.lines[start]):
            return True
        for n in range(start, start + step * _ANCHOR_REACH, step):
            if self.is_rare(n):
                return True
            if not self._is_inside(beyond := n + step):
                return self._was_at_the_end(n, step)
            if not (pairing.survives(beyond) and pairing.follows(min(n, beyond), max(n, beyond))):
                return False
        return False

    def _is_inside(self, j: int) -> bool:
        return 0 <= j < len(self.pairing.source)

    def _was_at_the_end(self, j: int, step: int) -> bool:
        return not 0 <= self.pairing.source[j] + step < len(self.pairing.target)
