"""Pairing the lines that are left: which were changed, and which replaced outright."""

import re

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from linewhy.core.lineage.lines import UNKNOWN, skeleton
from linewhy.core.lineage.marks import Fate
from linewhy.core.lineage.pairing import NONE, Pairing

_MOST_COMPARISONS = 40_000
_COMPARED_CHARACTERS = 400
_SHORTEST_PART = 8
# In unspaced scripts a character is a word, but katakana spell one and hiragana only inflect.
_WORD = re.compile(r"[A-Za-z0-9_]+|[ァ-ー]+|(?![ぁ-ゖ])\w")
_EMPTY_WORDS = frozenset({"import", "from", "export", "const", "let", "var"})
# A name that is given a value; not a comment's label or a URL's scheme.
_ASSIGNED = re.compile(r"(?![#/])[^=:(]*\w[^=:(]*[=:](?!//)")


def find_alterations(pairing: Pairing) -> None:
    for olds, news in list(pairing.gaps()):
        old = {i: key[:_COMPARED_CHARACTERS] for i in olds if (key := pairing.old.keys[i])}
        new = {j: key[:_COMPARED_CHARACTERS] for j in news if (key := pairing.new.keys[j])}
        old = {i: key for i, key in old.items() if key != UNKNOWN}
        facing = list(zip(old, new, strict=True)) if len(old) == len(new) else []
        for i, j in facing:
            if _are_related(pairing, i, j) and _is_best(old, new, i, j):
                pairing.pair(i, j, Fate.ALTERED)
        if len(old) * len(new) <= _MOST_COMPARISONS:
            _pair_most_similar(pairing, old, new)
            _pair_wrapped(pairing, old, new)
        for i, j in facing:
            if pairing.target[i] == pairing.source[j] == NONE:
                pairing.pair(i, j, Fate.REPLACED)


def _are_related(pairing: Pairing, i: int, j: int) -> bool:
    return is_related(pairing.old.keys[i], pairing.new.keys[j])


def _is_best(old: dict[int, str], new: dict[int, str], i: int, j: int) -> bool:
    rivals = [old[n] for n in (i - 1, i + 1) if n in old]
    return all(fuzz.ratio(rival, new[j]) <= fuzz.ratio(old[i], new[j]) for rival in rivals)


def _pair_most_similar(pairing: Pairing, old: dict[int, str], new: dict[int, str]) -> None:
    free = {i: key for i, key in old.items() if pairing.target[i] == NONE}
    options = [
        (-score, i, j)
        for j, key in new.items()
        if free and pairing.source[j] == NONE
        for _, score, i in process.extract(key, free, scorer=fuzz.ratio, limit=2, score_cutoff=30)
    ]
    for _, i, j in sorted(options):
        if pairing.target[i] == pairing.source[j] == NONE and _are_related(pairing, i, j):
            pairing.pair(i, j, Fate.ALTERED)


def _pair_wrapped(pairing: Pairing, old: dict[int, str], new: dict[int, str]) -> None:
    """A line that was changed, and then wrapped, stands in several that together are like it."""
    free = [j for j in new if pairing.is_unpaired(j) or pairing.fates[j] == Fate.ALTERED]
    for i, key in old.items() if len(new) > len(old) else ():
        whole = skeleton(key)
        for j in (j for j in free if new[j].endswith(("(", "[", "{"))):
            head = skeleton(new[j])
            if not head or not whole.startswith(head) or pairing.target[i] not in (NONE, *free):
                continue
            indent = _indent(pairing, j)
            end = next((n for n in new if n > j and _indent(pairing, n) <= indent), j)
            parts = [n for n in range(j, end + 1) if pairing.source[n] in (NONE, i)]
            joined = b"".join(skeleton(pairing.new.keys[n]) for n in parts)
            if len(whole) > len(head) + _SHORTEST_PART and fuzz.ratio(whole, joined) >= 75:
                for n in parts:
                    pairing.pair(i, n, Fate.ALTERED)
                break


def _indent(pairing: Pairing, j: int) -> int:
    return len(pairing.new.lines[j]) - len(pairing.new.lines[j].lstrip())


def is_related(old: str, new: str) -> bool:
    """Whether a reader would call the new line a changed form of the old."""
    if old == new:
        # Equal lines that are still unpaired here were found to be equal by chance.
        return False
    old, new = old[:_COMPARED_CHARACTERS], new[:_COMPARED_CHARACTERS]
    if fuzz.ratio(old, new) >= 80:
        return True
    if (assigned := _ASSIGNED.match(old)) and new.startswith(assigned[0]):
        return True
    a, b = ([w for w in _WORD.findall(line) if w not in _EMPTY_WORDS] for line in (old, new))
    blocks = Indel.editops(a, b).as_matching_blocks()
    shared = sum(len(word) for block in blocks for word in a[block.a : block.a + block.size])
    before, after = sum(map(len, a)), sum(map(len, b))
    return shared > 0 and (4 * shared > before + after or shared == before >= 6)
