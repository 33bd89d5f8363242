"""The marks of a file as it stands now, kept until its text or the store changes."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from typing import NamedTuple

from cachetools import LRUCache

from linewhy.core.errors import InputError
from linewhy.core.history import Past
from linewhy.core.intake import Intake
from linewhy.core.lineage.lines import split_lines
from linewhy.core.lineage.loans import Holdings, holdings, without_copies
from linewhy.core.lineage.marks import Loan, Mark, Marks
from linewhy.core.source_files import read_text, why_not_followed
from linewhy.core.store import Store
from linewhy.core.store.browsing import later_names
from linewhy.core.store.edits import END, StoredEdit
from linewhy.core.stories.disowning import without_erased_lines
from linewhy.core.stories.earlier_commits import committed_before

_CACHED_LINES = 200_000


class Lender(NamedTuple):
    # Its name now.
    path: str
    # Its first edit after the loan, or 0.
    next_edit: int
    # When the first of the lent lines was written.
    written: int


@dataclass(slots=True)
class Attributed:
    text: str
    # Redacted, as the store's are.
    lines: list[str]
    # Before it is known which of the lines from other files are copies.
    recognised: Marks
    loans: dict[Loan, Lender]
    last_step: int | None
    # Without the copies, for as long as the lenders have these texts.
    moved: Marks | None = None
    lender_texts: dict[str, str | None] = field(default_factory=dict)
    marks: Marks = field(default_factory=list)


class Attribution:
    """Call it within a transaction in which every edit has its step."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._files: LRUCache[str, Attributed] = LRUCache(
            _CACHED_LINES, lambda f: len(f.lines) + 99
        )
        self._pasts: LRUCache[int | None, Past] = LRUCache(1)
        self._old = lru_cache(32)(partial(committed_before, store.db.location))
        store.db.on_reset += [self._files.clear, self._pasts.clear]

    def of(self, path: str, text: str, intake: Intake) -> Attributed:
        file = self._recognised(path, text, intake)
        marks = self._without_copies(path, file, intake) if file.loans else file.recognised
        file.marks = without_erased_lines(self._store, path, marks)
        return file

    def _without_copies(self, path: str, file: Attributed, intake: Intake) -> Marks:
        # Only these can change without a new step: the other lenders have been recorded since.
        unseen = {lender.path for lender in file.loans.values() if not lender.next_edit}
        # A file that is named as its own lender got its old name back.
        texts = {name: self._read(name) for name in sorted(unseen - {path})}

        @cache
        def held(lender: Lender) -> Holdings:
            if lender.next_edit:
                version = self._past().version(lender.next_edit, False)
                lines, marks = version.lines, version.marks
            elif text := texts.get(lender.path):
                now = self._recognised(lender.path, text, intake)
                lines, marks = now.lines, now.recognised
            else:
                lines, marks = [], []
            return holdings(lines, marks)

        @cache
        def had(time: int) -> set[str]:
            return {line.strip() for line in split_lines(intake.clean_text(self._old(path, time)))}

        if file.moved is None or file.lender_texts != texts:
            file.lender_texts = texts
            file.moved = without_copies(
                file.lines,
                file.recognised,
                lambda loan: held(file.loans[loan]),
                lambda loan: had(file.loans[loan].written),
            )
        return file.moved

    def _past(self) -> Past:
        """Kept from one keystroke to the next, with the versions that it has loaded."""
        last_step = self._store.steps.last_id()
        if last_step not in self._pasts:
            self._pasts[last_step] = Past(self._store, END)
        return self._pasts[last_step]

    def _lenders(self, borrowed: list[Mark]) -> dict[Loan, Lender]:
        edits = self._store.edits
        writers = defaultdict(set)
        for mark in borrowed:
            for loan in mark.loans:
                writers[loan].add(mark.edit or mark.toucher)
        lenders = {}
        for (name, at_edit), seqs in writers.items():
            writing = [edits.get(seq) for seq in seqs if seq]
            names = later_names(self._store, name, max((e.place for e in writing), default=END))
            lenders[name, at_edit] = Lender(
                names[-1] if names else name,
                self._next_edit(name, edits.get(at_edit)) if at_edit else 0,
                min((edit.time for edit in writing), default=0),
            )
        return lenders

    def _next_edit(self, path: str, loan: StoredEdit) -> int:
        """An edit on another branch does not show whether the lines had left on this one."""
        for later in self._store.edits.following(loan.place, 1, path):
            activities = map(self._store.activities.get, (loan.activity, later.activity))
            if len({activity and activity.branch for activity in activities} - {None}) < 2:
                return later.seq
        return 0

    def _recognised(self, path: str, text: str, intake: Intake) -> Attributed:
        last_step = self._store.steps.last_id()
        file = self._files.get(path)
        if file is None or file.text != text or file.last_step != last_step:
            if refusal := why_not_followed(text):
                raise InputError(f"{path} is {refusal}, so its lines are not followed")
            clean = intake.clean_text(text)
            lines = split_lines(clean)
            key = self._store.edits.find_text(clean)
            marks = self._past().recognise(lines, key, path, 0).marks
            loans = self._lenders([mark for mark in marks if mark and mark.loans])
            file = self._files[path] = Attributed(text, lines, marks, loans, last_step)
        return file

    def _read(self, path: str) -> str | None:
        try:
            text = read_text(self._store.db.location, path)
        except InputError:
            return None
        return None if text is None or why_not_followed(text) else text
