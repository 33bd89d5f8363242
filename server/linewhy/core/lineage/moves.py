"""Pairing blocks that left one place and appeared in another."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from linewhy.core.lineage.alterations import is_related
from linewhy.core.lineage.lines import TELLING, is_import, weight
from linewhy.core.lineage.marks import Fate
from linewhy.core.lineage.pairing import NONE, Pairing
from linewhy.core.lineage.passages import Passages

# A block this heavy is not written twice by chance.
MOVED_WEIGHT = 20
_LONGEST_LIST = 60
_CANDIDATES = 8


def find_moves(pairing: Pairing) -> list[int]:
    """Returns the lines that were changed on the way. They are paired as moved, like the rest."""
    blocks = list(_likely_moves(pairing))
    if not blocks:
        return []
    passages = Passages(pairing, pairing.old.lines, pairing.new.lines)
    for block in filter(passages.rare_lines, blocks):
        block += [*passages.grow(block[0], -1), *passages.grow(block[-1], 1)]
    found = list(passages.among(sorted(chain(*blocks))))
    for j in passages.changed.difference(*found):
        pairing.release((), [j])
    for scrap in [p for p in found if passages.is_scrap(p, pairing.is_unpaired, was_cut=True)]:
        pairing.release((), scrap)
        pairing.released.difference_update(scrap)
    return [j for j in passages.changed if not pairing.is_unpaired(j)]


def _likely_moves(pairing: Pairing) -> Iterator[list[int]]:
    """Pair each block, and yield its new lines."""
    old, new = pairing.old.keys, pairing.new.keys
    places = defaultdict(list)
    for i in pairing.unpaired_old():
        places[old[i]].append(i)
    seeds = [j for j in pairing.unpaired_new() if new[j] in places and weight(new[j])]
    seeds = [j for j in seeds if not _is_changed_in_place(pairing, j)]
    if not seeds:
        return
    counts = pairing.old.text.counts + pairing.new.text.counts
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
            yield list(news)
    lone = {j: places[new[j]][0] for j in seeds if counts[new[j]] == 2 and pairing.is_unpaired(j)}
    lone = {j: i for j, i in lone.items() if pairing.target[i] == NONE}
    for j in [
        j for j, i in lone.items() if is_import(new[j]) or _is_reordered(pairing, lone, i, j)
    ]:
        pairing.pair(lone[j], j, Fate.MOVED)
        yield [j]


def _is_changed_in_place(pairing: Pairing, j: int) -> bool:
    """Two settings that swap values have not moved: each faces its own earlier form."""
    above = pairing.source[j - 1] if j else -1
    below = pairing.source[j + 1] if j + 1 < len(pairing.source) else len(pairing.target)
    if (j and above == NONE) or below != above + 2 or is_import(pairing.new.keys[j]):
        return False
    old, new = pairing.old.keys[above + 1], pairing.new.keys[j]
    return old.split()[:1] == new.split()[:1] and is_related(old, new)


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


def _is_reordered(pairing: Pairing, lone: dict[int, int], i: int, j: int) -> bool:
    """A short line counts as moved where a list was reordered, and not otherwise changed."""
    stayed = (pairing.target[n] for n in range(i, -1, -1) if pairing.target[n] != NONE)
    origin = next((n + 1 for n in stayed if pairing.fates.get(n) != Fate.MOVED), 0)
    crossed = range(min(origin, j), max(origin, j))
    return len(crossed) <= _LONGEST_LIST and not any(
        pairing.is_unpaired(n) and n not in lone and pairing.new.keys[n] for n in crossed
    )
