"""The store's edits, seen as the versions that lineage works with."""

from cachetools import LRUCache

from linewhy.core.lineage.marks import Version
from linewhy.core.lineage.recognise import Recognised, Sighting, recognise
from linewhy.core.store import Store
from linewhy.core.store.edits import StoredEdit


class Past:
    """What was recorded before a place. It holds for one transaction."""

    def __init__(self, store: Store, bound: bytes) -> None:
        self._store = store
        self._bound = bound
        self._edits: LRUCache[int, StoredEdit] = LRUCache(10_000)

    def recognise(self, lines: list[str], text: int | None, path: str, at_edit: int) -> Recognised:
        """Marks for a file's lines. `text` is their key, if the store has that very text."""
        same = text and self._store.edits.latest_with_text(path, text, self._bound)
        if same:
            version = self.version(same.seq, same.after == text and same.path == path)
            return Recognised(version.marks, version)
        return recognise(lines, path, self, at_edit)

    def latest(self, path: str) -> Version | None:
        edit = self._store.edits.latest(path, self._bound)
        if edit is None:
            return None
        # A file that was deleted or renamed may be back, as on another branch.
        still_there = edit.path == path and (edit.after is not None or edit.patch is not None)
        return self.version(edit.seq, still_there)

    def version(self, edit: int, is_after: bool) -> Version:
        stored, step = self._edit(edit), self._store.steps.get(edit)
        if step.lines is None:
            lines = self._store.edits.lines(stored.after if is_after else stored.before)
        else:
            lines = self._store.steps.lines.get(step.lines[is_after])
        path = stored.path if is_after else stored.old_path or stored.path
        return Version(
            path, lines, self._store.steps.marks.get(step.marks[is_after]), edit, is_after
        )

    def in_file(self, line: int, path: str) -> list[Sighting]:
        found = self._sightings(self._store.edits.changing_in_file(line, path, self._bound))
        return [sighting for sighting in found if sighting.path == path]

    def elsewhere(self, line: int, path: str) -> list[Sighting]:
        return self._sightings(self._store.edits.changing_elsewhere(line, path, self._bound))

    def _sightings(self, rows: list[tuple[int, bool]]) -> list[Sighting]:
        edits = ((self._edit(seq), bool(added)) for seq, added in rows)
        return [Sighting(edit.place, edit.seq, added, edit.path) for edit, added in edits]

    def _edit(self, seq: int) -> StoredEdit:
        if seq not in self._edits:
            self._edits[seq] = self._store.edits.get(seq)
        return self._edits[seq]
