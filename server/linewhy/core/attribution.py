"""The marks of a file as it stands now, kept until its text or the store changes."""

from dataclasses import dataclass, field
from functools import cache

from cachetools import LRUCache

from linewhy.core.disowning import without_erased_lines
from linewhy.core.errors import InputError
from linewhy.core.history import Past
from linewhy.core.intake import Intake
from linewhy.core.lineage.lines import split_lines
from linewhy.core.lineage.loans import Holdings, holdings, without_copies
from linewhy.core.lineage.marks import Loan, Marks
from linewhy.core.source_files import read_text, why_not_followed
from linewhy.core.store import Store
from linewhy.core.store.edits import END

_CACHED_LINES = 200_000


@dataclass(slots=True)
class Attributed:
    text: str
    # Redacted, as the store's are.
    lines: list[str]
    # Before it is known which of the lines from other files are copies.
    recognised: Marks
    # For each loan among those, the lender's next edit, or 0.
    loans: dict[Loan, int]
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
        store.db.on_reset += [self._files.clear, self._pasts.clear]

    def of(self, path: str, text: str, intake: Intake) -> Attributed:
        file = self._recognised(path, text, intake)
        marks = self._without_copies(path, file, intake) if file.loans else file.recognised
        file.marks = without_erased_lines(self._store, path, marks)
        return file

    def _without_copies(self, path: str, file: Attributed, intake: Intake) -> Marks:
        # Only these can change without a new step: the others' lenders have been recorded since.
        open_loans = sorted({lender for (lender, _), later in file.loans.items() if not later})
        # A file that is named as its own lender got its old name back.
        texts = {lender: self._read(lender) for lender in open_loans if lender != path}

        @cache
        def held(lender: str, later: int) -> Holdings:
            if later:
                version = self._past().version(later, False)
                return holdings(version.lines, version.marks)
            if not (text := texts.get(lender)):
                return holdings([], [])
            now = self._recognised(lender, text, intake)
            return holdings(now.lines, now.recognised)

        if file.moved is None or file.lender_texts != texts:
            file.lender_texts = texts
            file.moved = without_copies(
                file.lines, file.recognised, lambda loan: held(loan[0], file.loans[loan])
            )
        return file.moved

    def _past(self) -> Past:
        """Kept from one keystroke to the next, with the versions that it has loaded."""
        last_step = self._store.steps.last_id()
        if last_step not in self._pasts:
            self._pasts[last_step] = Past(self._store, END)
        return self._pasts[last_step]

    def _next_edit(self, loan: Loan) -> int:
        lender, at_edit = loan
        edits = self._store.edits
        later = edits.following(edits.get(at_edit).place, 1, lender) if at_edit else []
        return later[0].seq if later else 0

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
            found = {loan for mark in marks if mark and mark.loans for loan in mark.loans}
            loans = {loan: self._next_edit(loan) for loan in found}
            file = self._files[path] = Attributed(text, lines, marks, loans, last_step)
        return file

    def _read(self, path: str) -> str | None:
        try:
            text = read_text(self._store.db.location, path)
        except InputError:
            return None
        return None if text is None or why_not_followed(text) else text
