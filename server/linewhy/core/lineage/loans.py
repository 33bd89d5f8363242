"""Deciding whether lines that were recognised from another file were moved, or only copied."""

from collections import defaultdict
from collections.abc import Callable, Set
from typing import NamedTuple

from linewhy.core.lineage.lines import weight
from linewhy.core.lineage.marks import Loan, Marks


class Holdings(NamedTuple):
    """The lines that a file has: by identity, and by text."""

    identities: Set[tuple[int, int]]
    texts: Set[str]


def holdings(lines: list[str], marks: Marks) -> Holdings:
    identities = {(mark.edit, mark.line) for mark in marks if mark and mark.edit}
    return Holdings(identities, set(map(str.strip, lines)))


def without_copies(lines: list[str], marks: Marks, held: Callable[[Loan], Holdings]) -> Marks:
    """`held` gives what the lender had when it was next seen after a loan."""
    result = list(marks)
    groups = defaultdict(list)
    paragraph = 0
    for j, mark in enumerate(marks):
        paragraph += not lines[j].strip()
        for loan in mark.loans if mark else ():
            groups[loan, paragraph].append((j, mark))
    for (loan, _), group in groups.items():
        identities, texts = held(loan)
        stayed = {j for j, mark in group if mark and (not mark.edit or mark[:2] in identities)}
        balance = sum(
            (1 + weight(lines[j])) * (1 if j in stayed or lines[j].strip() in texts else -1)
            for j, _ in group
        )
        # A copied paragraph is still a copy after a line of the original has changed.
        for j in stayed if balance < 0 else (j for j, _ in group):
            result[j] = None
    return result
