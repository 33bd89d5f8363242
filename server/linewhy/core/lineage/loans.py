"""Deciding whether lines that were recognised from another file were moved, or only copied."""

from collections.abc import Callable, Set
from itertools import groupby

from linewhy.core.lineage.lines import weight
from linewhy.core.lineage.marks import Marks

Identities = Set[tuple[int, int]]


def identities(marks: Marks) -> Identities:
    return {(mark.edit, mark.line) for mark in marks if mark and mark.edit}


def without_copies(
    lines: list[str], marks: Marks, still_in: Callable[[str, int], Identities]
) -> Marks:
    """`still_in` gives the lines that a file had when it was next seen after an edit."""
    result = list(marks)
    borrowed = [(j, mark) for j, mark in enumerate(marks) if mark and mark.lender]
    paragraph = 0
    paragraphs = [paragraph := paragraph + (not line.strip()) for line in lines]
    for (lender, at_edit, _), group in groupby(
        borrowed, lambda entry: (entry[1].lender or "", entry[1].borrowed_at, paragraphs[entry[0]])
    ):
        kept = still_in(lender, at_edit)
        stayed = {j: not mark.edit or (mark.edit, mark.line) in kept for j, mark in group}
        balance = sum((1 + weight(lines[j])) * (1 if there else -1) for j, there in stayed.items())
        for j, there in stayed.items():
            # A copied paragraph is still a copy after a line of the original has changed.
            if there or balance >= 0:
                result[j] = None
    return result
