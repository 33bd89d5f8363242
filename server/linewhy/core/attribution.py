"""The marks of a file as it stands now, kept until its text or the store changes."""

from dataclasses import dataclass, field
from functools import cache

from cachetools import LRUCache

from linewhy.core.errors import InputError
from linewhy.core.history import Past
from linewhy.core.intake import Intake
from linewhy.core.lineage.lines import split_lines
from linewhy.core.lineage.loans import Identities, identities, without_copies
from linewhy.core.lineage.marks import Marks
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
    lenders: set[str]
    last_step: int | None
    lender_texts: list[str | None] = field(default_factory=list)
    marks: Marks = field(default_factory=list)


class Attribution:
    """Call it within a transaction in which every edit has its step."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._files: LRUCache[str, Attributed] = LRUCache(
            _CACHED_LINES, lambda f: len(f.lines) + 99
        )
        store.db.on_reset.append(self._files.clear)

    def of(self, path: str, text: str, intake: Intake) -> Attributed:
        file = self._recognised(path, text, intake)
        if not file.lenders:
            file.marks = file.recognised
            return file
        texts = {lender: self._read(lender) for lender in sorted(file.lenders)}

        @cache
        def still_in(lender: str, at_edit: int) -> Identities:
            edits = self._store.edits
            if at_edit and (later := edits.following(edits.get(at_edit).place, 1, lender)):
                return identities(Past(self._store, END).version(later[0].seq, False).marks)
            # A file that is named as its own lender got its old name back.
            now = None if lender == path else texts[lender]
            return identities(self._recognised(lender, now, intake).recognised if now else [])

        if file.lender_texts != list(texts.values()):
            file.marks = without_copies(file.lines, file.recognised, still_in)
            file.lender_texts = list(texts.values())
        return file

    def _recognised(self, path: str, text: str, intake: Intake) -> Attributed:
        last_step = self._store.steps.last_id()
        file = self._files.get(path)
        if file is None or file.text != text or file.last_step != last_step:
            if refusal := why_not_followed(text):
                raise InputError(f"{path} is {refusal}, so its lines are not followed")
            clean = intake.clean_text(text)
            lines = split_lines(clean)
            key = self._store.edits.find_text(clean)
            marks = Past(self._store, END).recognise(lines, key, path, 0).marks
            lenders = {mark.lender for mark in marks if mark and mark.lender}
            file = self._files[path] = Attributed(text, lines, marks, lenders, last_step)
        return file

    def _read(self, path: str) -> str | None:
        try:
            text = read_text(self._store.db.location, path)
        except InputError:
            return None
        return None if text is None or why_not_followed(text) else text
