"""Choosing between equal lines, where a diff took the first that came."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import starmap

from linewhy.core.lineage.alterations import is_related
from linewhy.core.lineage.lines import TELLING, weight
from linewhy.core.lineage.marks import Fate
from linewhy.core.lineage.pairing import NONE, Pairing
from linewhy.core.lineage.sliding import Side

_LONGEST_TAIL = 40


def prefer_equal_indentation(pairing: Pairing) -> None:
    """A line that changed its indentation alone, beside one that needed not, is the wrong one."""
    old, new = pairing.old.lines, pairing.new.lines
    for j in sorted(pairing.fates):
        i = pairing.source[j]
        if any(pairing.fates.get(n) for n in _paired_beside(pairing.source, j)):
            continue
        options = [(i, n) for n in _unpaired_beside(pairing.source, j) if new[n] == old[i]]
        options += [(n, j) for n in _unpaired_beside(pairing.target, i) if old[n] == new[j]]
        if options:
            _pair_instead(pairing, j, *options[0])


def keep_closers_with_their_block(pairing: Pairing) -> None:
    """A `}` follows its reformatted block, and is not the end of a block that was added below."""
    old, new = pairing.old.keys, pairing.new.keys
    for above in [j for j, fate in sorted(pairing.fates.items()) if fate == Fate.REFORMATTED]:
        i, j = pairing.source[above] + 1, above + 1
        while i < len(old) and j < len(new) and old[i] == new[j] and weight(old[i]) < TELLING:
            far = pairing.target[i]
            if not pairing.is_unpaired(j) or far <= j or not pairing.is_one_to_one(far):
                break
            if not all(map(pairing.is_unpaired, range(j, far))):
                break
            _pair_instead(pairing, far, i, j)
            i, j = i + 1, j + 1


def keep_siblings_whole(pairing: Pairing) -> None:
    """Where one block was changed and a like one added or deleted, each has its own last lines.

    The diff could not slide its cut past the changed line, and so left it in the middle of both.
    """
    for j, tail in _misplaced_tails(pairing.new, pairing.source, pairing.old):
        for n, far in enumerate(tail, j):
            _hand_over(pairing, (pairing.source[far], far), (pairing.source[far], n))
    for i, tail in _misplaced_tails(pairing.old, pairing.target, pairing.new):
        for n, far in enumerate(tail, i):
            _hand_over(pairing, (far, pairing.target[far]), (n, pairing.target[far]))


def _misplaced_tails(side: Side, partners: list[int], other: Side) -> Iterator[tuple[int, range]]:
    """The start of each unpaired stretch whose first lines end the block that it seems to split."""
    keys, end = side.keys, 0
    while start := _next_unpaired(partners, end):
        end = _stretch(partners, start).stop
        head = partners[start - 1]
        blank = next((n for n in range(start, min(end, start + _LONGEST_TAIL)) if not keys[n]), 0)
        tail = range(end, end + blank - start)
        if not (tail and keys[start - 1] and keys[end - 1]) or any(keys[tail.stop : tail.stop + 1]):
            continue
        if partners[tail.start : tail.stop] != list(range(head + 1, head + 1 + len(tail))):
            continue
        # Which of two closing braces is the new one hardly matters, so git's choice stands.
        if not any(weight(keys[n]) >= TELLING for n in tail):
            continue
        unlike = [n for n in range(len(tail)) if keys[start + n] != keys[end + n]]
        changed = [(other.keys[head + 1 + n], keys[start + n]) for n in unlike]
        if 2 * len(changed) <= len(tail) and all(starmap(is_related, changed)):
            yield start, tail


def _next_unpaired(partners: list[int], after: int) -> int:
    """The next unpaired line that follows a paired one, or 0."""
    with suppress(ValueError):
        if (found := partners.index(NONE, after)) == 0:
            return partners.index(NONE, _stretch(partners, 0).stop)
        return found
    return 0


def _hand_over(pairing: Pairing, wrong: tuple[int, int], right: tuple[int, int]) -> None:
    old, new = pairing.old.keys, pairing.new.keys
    is_alike = (old[wrong[0]], new[wrong[1]]) == (old[right[0]], new[right[1]])
    fate = pairing.fates.get(wrong[1]) if is_alike else Fate.ALTERED
    _pair_instead(pairing, wrong[1], *right)
    if old[right[0]] != new[right[1]]:
        pairing.fates[right[1]] = fate or Fate.ALTERED


def _pair_instead(pairing: Pairing, wrong: int, i: int, j: int) -> None:
    pairing.release(range(0), range(wrong, wrong + 1))
    pairing.released.discard(wrong)
    pairing.pair_in_order([i], [j])


def _stretch(partners: list[int], at: int) -> range:
    """A line, with the unpaired lines on both sides of it."""
    first = last = at
    while first > 0 and partners[first - 1] == NONE:
        first -= 1
    while last + 1 < len(partners) and partners[last + 1] == NONE:
        last += 1
    return range(first, last + 1)


def _unpaired_beside(partners: list[int], at: int) -> list[int]:
    return sorted(set(_stretch(partners, at)) - {at}, key=lambda n: (abs(n - at), n))


def _paired_beside(partners: list[int], at: int) -> tuple[int, int]:
    stretch = _stretch(partners, at)
    return stretch.start - 1, stretch.stop
