"""Carrying marks across a change that nobody recorded."""

from collections.abc import Sequence

from linewhy.core.lineage.align import align
from linewhy.core.lineage.lines import UNKNOWN, Keyed, weight
from linewhy.core.lineage.marks import Fate, Mark, Marks, Version
from linewhy.core.lineage.pairing import Pairing

# With less around it than this, a piece of a patch could be any line that looks the same.
_PIECE_WEIGHT = 12


def source_mark(pairing: Pairing, marks: Marks, j: int) -> Mark | None:
    """The mark of the old line that new line `j` came from. Of joined lines, an owned one's."""
    sources = [marks[i] for i in pairing.joined.get(j, (pairing.source[j],))]
    return next((mark for mark in sources if mark and mark.edit), sources[0])


def after_fate(mark: Mark | None, fate: int) -> Mark | None:
    if mark is None or fate == Fate.REPLACED:
        return None
    if fate == Fate.ALTERED:
        return mark._replace(fate=fate, toucher=0, touched_line=0) if mark.edit else None
    return mark if mark.fate >= fate else mark._replace(fate=fate)


def carried(pairing: Pairing, marks: Marks) -> Marks:
    padded = [*marks, None]
    result = list(map(padded.__getitem__, pairing.source))
    for j, fate in pairing.fates.items():
        result[j] = after_fate(source_mark(pairing, marks, j), fate)
    return result


def align_with(version: Version, lines: Sequence[str] | Keyed) -> Pairing:
    pairing = align(version.text, lines, version.path)
    if version.is_partial:
        _drop_ambiguous(pairing)
    return pairing


def _drop_ambiguous(pairing: Pairing) -> None:
    """Most of the file is unknown, so a match must be telling, and the only one possible."""
    old, new = pairing.old.keys, pairing.new.keys
    old_text, new_text = ("\n" + "\n\n".join(keys) + "\n" for keys in (old, new))
    for piece in list(pairing.pieces(range(len(new)))):
        first, last = pairing.source[piece[0]], pairing.source[piece[-1]]
        keys = [new[j] for j in piece]
        text = "\n" + "\n\n".join(keys) + "\n"
        edges = [old[i] if 0 <= i < len(old) else UNKNOWN for i in (first - 1, last + 1)]
        heaviness = sum(map(weight, keys))
        # A whole hunk, however short, counts where it stands near its line number.
        is_whole_hunk = edges == [UNKNOWN, UNKNOWN] and abs(first - piece[0]) <= 10 + 5 * heaviness
        light = heaviness < _PIECE_WEIGHT and not is_whole_hunk
        if UNKNOWN not in keys and (
            (light and not _between_known(pairing, piece))
            or new_text.count(text) > max(1, old_text.count(text))
        ):
            pairing.release(range(0), range(piece[0], piece[-1] + 1))
    for j, fate in list(pairing.fates.items()):
        beside = [n for n in (j, j + 1) if 0 < n < len(new) and pairing.follows(n - 1, n)]
        if fate >= Fate.ALTERED and not beside:
            pairing.release(range(0), range(j, j + 1))


def _between_known(pairing: Pairing, piece: list[int]) -> bool:
    """Whether the lines around a piece show that it is in a part of the file that is known."""
    first, last = pairing.source[piece[0]], pairing.source[piece[-1]]
    return UNKNOWN not in pairing.old.keys[max(0, first - 8) : last + 9]
