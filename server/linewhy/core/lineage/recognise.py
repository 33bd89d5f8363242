"""Marks for a text that nobody recorded: a person's typing, a merge, a renamed file.

The text is aligned with the closest recorded version. What that leaves over is looked up, narrowly,
in the file's other versions and then in other files. The rest belongs to nobody.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from typing import NamedTuple, Protocol

from linewhy.core.lineage.align import align
from linewhy.core.lineage.carry import after_fate, align_with, carried
from linewhy.core.lineage.lines import (
    MOST_FINGERPRINTS,
    UNKNOWN,
    fingerprint,
    is_conflict_mark,
    keys_of,
    path_likeness,
    weight,
)
from linewhy.core.lineage.loans import has_rare_line, moved_blocks
from linewhy.core.lineage.marks import Fate, Marks, Version
from linewhy.core.lineage.pairing import NONE, Pairing
from linewhy.core.lineage.windows import windows

# These bound the search, however long the history: the looks that find nothing, and all looks.
_MOST_VERSIONS = 8
_MOST_LENDERS = 6
_MOST_LOOKS = 32
# What a piece must weigh to be taken from another version with none of its neighbours, or with one.
_ALONE_WEIGHT = 40
_BESIDE_WEIGHT = 6
# Comparing sets of lines misses repeats and order, so it is trusted only beyond this many lines.
_SLACK = 4


class Sighting(NamedTuple):
    """An edit that added or removed a line. The line is in the version after, or before, it."""

    place: bytes
    edit: int
    added: bool
    path: str


class History(Protocol):
    """The recorded past of a project, up to some point."""

    def latest(self, path: str) -> Version | None: ...
    def version(self, edit: int, is_after: bool) -> Version: ...
    def in_file(self, line: int, path: str) -> list[Sighting]: ...
    def elsewhere(self, line: int, path: str) -> list[Sighting]: ...


class Recognised(NamedTuple):
    marks: Marks
    closest: Version | None


def recognise(lines: list[str], path: str, history: History, at_edit: int = 0) -> Recognised:
    """`at_edit` is the edit that found this text, if one did."""
    text = _Text(lines)
    if (latest := history.latest(path)) is not None:
        text.consider(latest)
        seen = _best_first(text, lambda line: history.in_file(line, path), _MOST_VERSIONS, path)
        for sighting, voters in seen:
            if (sighting.edit, sighting.added) != (latest.edit, latest.is_after):
                text.consult(history.version(sighting.edit, sighting.added), voters)
    asked: set[str | tuple[int, bool]] = set()
    taken_out: dict[str, set[int]] = defaultdict(set)

    def standing(line: int) -> Iterator[Sighting]:
        """Where else a line was last seen added. One that an agent took out was not moved here."""
        last = {sighting.path: sighting for sighting in sorted(history.elsewhere(line, path))}
        for sighting in last.values():
            if sighting.added:
                yield sighting
            else:
                taken_out[sighting.path].add(line)

    for sighting, _ in _best_first(text, standing, _MOST_LENDERS, path):
        left = len(text.open)
        if sighting.path not in asked and (lender := history.latest(sighting.path)):
            text.borrow(lender, at_edit)
            asked |= {sighting.path, (lender.edit, lender.is_after)}
        # The lender may have been recorded again since the lines left it.
        if len(text.open) == left and (sighting.edit, True) not in asked:
            text.borrow(history.version(sighting.edit, True), at_edit, taken_out[sighting.path])
    return Recognised(text.marks, text.closest)


def _best_first(
    text: "_Text", look_up: Callable[[int], Iterable[Sighting]], patience: int, path: str
) -> Iterator[tuple[Sighting, list[int]]]:
    """The versions likeliest to explain what is still open, and the lines that point to each."""
    asked = sorted((j for j in text.open if weight(text.lines[j]) > 1), key=text.lightness)
    voters = defaultdict(list)
    for j in asked[:MOST_FINGERPRINTS]:
        for sighting in look_up(fingerprint(text.lines[j])):
            voters[sighting].append(j)
    for _ in range(_MOST_LOOKS):
        votes = {s: sum(weight(text.lines[j]) for j in voters[s] if j in text.open) for s in voters}
        strongest = max(votes.values(), default=0)
        if not strongest or not patience:
            return
        strong = [sighting for sighting, vote in votes.items() if 8 * vote >= strongest]
        # The last version of a branch has all that it added; the first, all that it removed.
        added = [sighting for sighting in strong if sighting.added]
        best = max(added) if added else min(strong)
        # Of files that are alike, such as one in each folder, the name says which this one was.
        best = max(
            (s for s in strong if s == best or (s.path != best.path and votes[s] >= votes[best])),
            key=lambda s: (path_likeness(s.path, path), s == best, s),
        )
        left = len(text.open)
        yield best, [j for j in voters.pop(best) if j in text.open]
        patience -= len(text.open) >= left


class _Text:
    """A text's marks so far, and its lines that no version has accounted for."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.marks: Marks = [None] * len(lines)
        self.open = set(range(len(lines)))
        self.closest: Version | None = None
        self._keys: set[str] = set()
        self._considered: list[tuple[int, Version, Pairing]] = []

    def lightness(self, j: int) -> tuple[int, int]:
        return -weight(self.lines[j]), j

    def consider(self, version: Version) -> None:
        """Take a version of this file as the closest, or else as one that was merged in."""
        pairing = align_with(version, self.lines)
        changed = pairing.rewritten()
        left_over = {*pairing.unpaired_new(), *changed}
        gone = [i for i in pairing.unpaired_old() if version.lines[i] != UNKNOWN]
        distance = len(left_over) + len(gone) + len(changed)
        if self._considered and distance >= min(entry[0] for entry in self._considered):
            self._merge(version, pairing)
        else:
            self.closest, self.marks, self.open = (
                version,
                carried(pairing, version.marks),
                left_over,
            )
            for _, other, other_pairing in self._considered:
                self._merge(other, other_pairing)
        self._considered.append((distance, version, pairing))

    def consult(self, version: Version, voters: list[int]) -> None:
        """As `consider`, but of a far version only the places of these lines are aligned."""
        assert self.closest is not None
        # Most versions are too far from the closest to be any nearer than it.
        least = min(distance for distance, _, _ in self._considered)
        nearer = version.distance_to(self.closest) <= 2 * least + _SLACK and (
            self._apart(version) <= self._apart(self.closest) + _SLACK
        )
        found = (
            None
            if nearer or version.is_partial
            else windows(version, self.lines, self.open, voters)
        )
        if found is None:
            self.consider(version)
        for olds, news in found or ():
            old, new = version.lines[olds.start : olds.stop], self.lines[news.start : news.stop]
            self._merge(version, align(old, new, version.path), olds.start, news.start)

    def borrow(self, lender: Version, at_edit: int, barred: Set[int] = frozenset()) -> None:
        """Take blocks, or the whole of a renamed file, from another file's version."""
        wanted = {j for j in self.open if not barred or fingerprint(self.lines[j]) not in barred}
        masked = [line if j in wanted else f"{UNKNOWN}{j}" for j, line in enumerate(self.lines)]
        pairing = align_with(lender, masked)
        found = list(pairing.pieces(sorted(self.open)))
        shared = sum(map(self._weight, found))
        sizes = (sum(map(weight, lines)) for lines in (self.lines, lender.lines))
        if all(2 * shared >= size for size in sizes) and has_rare_line(
            lender.lines, self.lines, found
        ):
            taken = [j for j in self.open if pairing.source[j] != NONE]
            self.closest = self.closest or lender
        else:
            taken = moved_blocks(self.lines, pairing, self.open)
        marks = carried(pairing, lender.marks)
        for j in self._not_in_use(taken, marks):
            mark = after_fate(marks[j], Fate.MOVED)
            self.marks[j] = mark and mark._replace(loans=(*mark.loans, (lender.path, at_edit)))
            self.open.discard(j)

    def _apart(self, version: Version) -> int:
        """How many distinct lines only one of the two has, less a constant."""
        self._keys = self._keys or set(keys_of(self.lines))
        return len(version.places) - 2 * sum(map(version.places.__contains__, self._keys))

    def _merge(self, version: Version, pairing: Pairing, i: int = 0, j: int = 0) -> None:
        """The pairing is of the version's lines from `i` on with the text's from `j` on."""
        taken = []
        for piece in pairing.pieces(n for n in range(len(pairing.source)) if n + j in self.open):
            needed = (_ALONE_WEIGHT, _BESIDE_WEIGHT, 0)[_neighbours(pairing, piece)]
            if self._weight([n + j for n in piece]) >= needed:
                taken += [n + j for n in piece]
        if taken:
            marks = [None] * j + carried(pairing, version.marks[i : i + len(pairing.target)])
            for n in self._not_in_use(taken, marks):
                self.marks[n] = marks[n]
                self.open.discard(n)

    def _not_in_use(self, taken: Iterable[int], marks: Marks) -> list[int]:
        """A line that the text still has in its own place is here a copy."""
        wanted = {mark[:2] for j in taken if (mark := marks[j]) and mark.edit}
        used = wanted and {m[:2] for j, m in enumerate(self.marks) if m and j not in self.open}
        return [j for j in taken if not ((mark := marks[j]) and mark.edit and mark[:2] in used)]

    def _weight(self, piece: list[int]) -> int:
        return sum(weight(self.lines[j]) for j in piece)


def _neighbours(pairing: Pairing, piece: list[int]) -> int:
    """On how many sides a piece has the surroundings that it had in the version."""
    first, last, lines = piece[0], piece[-1], pairing.new.lines
    if first == 0:
        above = pairing.source[0] == 0
    else:
        above = pairing.follows(first - 1, first) or is_conflict_mark(lines[first - 1])
    if last + 1 == len(lines):
        return above + (pairing.source[last] + 1 == len(pairing.target))
    below = pairing.survives(last + 1) and pairing.follows(last, last + 1)
    return above + (below or is_conflict_mark(lines[last + 1]))
