"""Pairing blocks that left one place and appeared in another."""

from collections import Counter, defaultdict

from linewhy.core.lineage.lines import TELLING, weight
from linewhy.core.lineage.marks import Fate
from linewhy.core.lineage.pairing import NONE, Pairing

# A block this heavy is not written twice by chance.
MOVED_WEIGHT = 20
_CANDIDATES = 8


def find_moves(pairing: Pairing) -> None:
    old, new = pairing.old.keys, pairing.new.keys
    places = defaultdict(list)
    for i in pairing.unpaired_old():
        places[old[i]].append(i)
    seeds = [j for j in pairing.unpaired_new() if new[j] in places and weight(new[j])]
    if not seeds:
        return
    counts = Counter(old) + Counter(new)
    # Rare and heavy lines first: they show best where their block went.
    for j in sorted(seeds, key=lambda j: (counts[new[j]], -weight(new[j]))):
        if pairing.source[j] != NONE or weight(new[j]) < TELLING:
            continue
        starts = [i for i in places[new[j]][:_CANDIDATES] if pairing.target[i] == NONE]
        if not starts:
            continue
        olds, news = max((_block(pairing, i, j) for i in starts), key=lambda block: len(block[0]))
        if sum(weight(new[n]) for n in news) >= MOVED_WEIGHT:
            pairing.release(olds, news)
            for i, n in zip(olds, news, strict=True):
                pairing.pair(i, n, Fate.MOVED)
    for j in seeds:
        i = places[new[j]][0]
        only_one = counts[new[j]] == 2 and pairing.source[j] == pairing.target[i] == NONE
        if only_one and _among_the_same_lines(pairing, i, j):
            pairing.pair(i, j, Fate.MOVED)


def _block(pairing: Pairing, i: int, j: int) -> tuple[range, range]:
    """The equal lines around a pair, as far as no longer match has a claim on them."""
    old, new = pairing.old.keys, pairing.new.keys
    reach = []
    for step in (-1, 1):
        size = 0
        a, b = i + step, j + step
        while 0 <= a < len(old) and 0 <= b < len(new) and old[a] == new[b]:
            if not (_is_stray(pairing, b) and _is_stray(pairing, pairing.target[a])):
                break
            size, a, b = size + 1, a + step, b + step
        reach.append(size)
    return range(i - reach[0], i + reach[1] + 1), range(j - reach[0], j + reach[1] + 1)


def _is_stray(pairing: Pairing, j: int) -> bool:
    """Unpaired, or paired by chance: in a short run of lines that say next to nothing."""
    if j == NONE or pairing.source[j] == NONE:
        return True
    shift = pairing.source[j] - j
    for step in (-1, 1):
        n = j
        while 0 <= n < len(pairing.source) and pairing.source[n] == n + shift != NONE:
            if abs(n - j) > 3 or weight(pairing.new.keys[n]) >= TELLING:
                return False
            n += step
    return pairing.is_one_to_one(j)


def _among_the_same_lines(pairing: Pairing, i: int, j: int) -> bool:
    """A short line counts as moved where a list, such as the imports, was put in another order."""
    around = range(max(0, j - 3), min(j + 4, len(pairing.source)))
    return (
        any(
            pairing.source[n] != NONE and pairing.new.keys[n] and abs(pairing.source[n] - i) <= 20
            for n in around
        )
        or len(pairing.source) <= 3
    )
