"""The few lines of two texts that are worth aligning, when only some lines are in question."""

from collections.abc import Set

from linewhy.core.lineage.lines import skeleton, weight
from linewhy.core.lineage.marks import Version

_MARGIN = 3
_MOST_WINDOWS = 60


def windows(
    old: Version, new: list[str], unexplained: Set[int], wanted: list[int]
) -> list[tuple[range, range]] | None:
    """Each stretch of unexplained lines that has a wanted one, with its likeliest old place.

    None if a line has no place, as when it was split, or if aligning the whole is quicker.
    """
    found: list[tuple[range, range]] = []
    done: set[int] = set()
    for j in sorted(wanted, key=lambda j: (-weight(new[j]), j)):
        if j in done:
            continue
        if len(found) == _MOST_WINDOWS:
            return None
        first = last = j
        while first - 1 in unexplained:
            first -= 1
        while last + 1 in unexplained:
            last += 1
        if not (places := _places(old, new[j].strip())):
            return None
        i = max(places, key=lambda i: (_alike_around(old.text.keys, new, i, j), -abs(i - j)))
        done.update(range(first, last + 1))
        reach = 2 * (last - first + _MARGIN)
        news = range(max(0, first - _MARGIN), last + _MARGIN + 1)
        found.append((range(max(0, i - reach), i + reach + 1), news))
    return found


def _places(old: Version, key: str) -> list[int]:
    if key in old.places:
        return old.places[key]
    plain = skeleton(key)
    return [i for i, other in enumerate(old.text.keys) if skeleton(other) == plain]


def _alike_around(keys: list[str], new: list[str], i: int, j: int) -> int:
    above = zip(
        reversed(keys[max(0, i - _MARGIN) : i]),
        reversed(new[max(0, j - _MARGIN) : j]),
        strict=False,
    )
    below = zip(keys[i + 1 : i + 1 + _MARGIN], new[j + 1 : j + 1 + _MARGIN], strict=False)
    return sum(key == line.strip() for key, line in (*above, *below))
