"""Choosing between equal lines, where a diff took the first that came."""

from linewhy.core.lineage.lines import TELLING, weight
from linewhy.core.lineage.marks import Fate
from linewhy.core.lineage.pairing import NONE, Pairing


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
