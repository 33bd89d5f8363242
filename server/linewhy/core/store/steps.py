"""The derived side of lineage: for each edit, the owners of its lines before and after.

Steps are worked out in the edits' own order, and exist for all edits up to some place. An edit
that arrives late drops the steps after it, so the order of arrival never shows in an answer.
"""

from collections.abc import Callable
from functools import partial
from itertools import count, islice, repeat
from typing import Any, NamedTuple

from cachetools import LRUCache

from linewhy.core.lineage.marks import Change, Changes, Mark, Marks
from linewhy.core.store.database import Database
from linewhy.core.store.edits import StoredEdit
from linewhy.core.store.lists import ListTable, damaged, pack, unpack


class Step(NamedTuple):
    """Keys of lists, each a pair of before and after."""

    marks: tuple[int, int]
    # For an edit known only as a patch: as much of the file as could be pieced together.
    lines: tuple[int, int] | None


class Steps:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.marks: ListTable[Mark | None] = ListTable(db, "step_lists", _revive_marks, _runs_of)
        self.lines: ListTable[str] = ListTable(db, "step_lists", list)
        self._changes: LRUCache[int, Changes] = LRUCache(
            200_000, lambda changes: len(changes.lines) + len(changes.deleted) + 50
        )
        db.on_reset.append(self._changes.clear)

    def last_place(self) -> bytes:
        return self._db.value("SELECT max(place) FROM steps") or b""

    def last_id(self) -> int | None:
        """It differs whenever a step has been added or dropped."""
        key: int | None = self._db.value("SELECT max(id) FROM steps")
        return key

    def add(self, edit: StoredEdit, step: Step, changes: Changes) -> None:
        self._db.execute(
            """INSERT INTO steps
            VALUES (NULL, ?, ?, (SELECT max(id) FROM step_lists), ?, ?, ?, ?, ?)""",
            (
                *(edit.seq, edit.place, *step.marks, *(step.lines or (None, None))),
                pack([list(changes.lines.items()), changes.deleted]),
            ),
        )

    def get(self, edit: int) -> Step:
        row = self._db.execute(
            "SELECT marks_before, marks_after, lines_before, lines_after FROM steps WHERE edit = ?",
            (edit,),
        ).fetchone()
        if row is None:
            raise damaged()
        return Step(row[:2], None if row[2] is None else row[2:])

    def changes(self, edit: int) -> Changes:
        key = self._db.value("SELECT id FROM steps WHERE edit = ?", (edit,))
        if key not in self._changes:
            lines, deleted = unpack(
                self._db.value("SELECT changes FROM steps WHERE id = ?", (key,))
            )
            self._changes[key] = Changes(
                {
                    line: Change(kind, old, new, mark and _revive_mark(mark), earlier)
                    for line, (kind, old, new, mark, earlier) in lines
                },
                [(line, text) for line, text in deleted],
            )
        return self._changes[key]

    def drop_from(self, place: bytes) -> None:
        if self._db.execute("DELETE FROM steps WHERE place >= ?", (place,)).rowcount:
            kept = self._db.value("SELECT last_list FROM steps ORDER BY place DESC LIMIT 1")
            self._db.execute("DELETE FROM step_lists WHERE id > ?", (kept or 0,))


def _runs_of(marks: Marks) -> list[Any]:
    """Each run is its length and its first mark. The lines of the others count on from that."""
    runs: list[Any] = []
    expected: object = ()
    for mark in marks:
        if mark != expected:
            runs.append([0, mark])
        runs[-1][0] += 1
        expected = mark and (mark[0], mark[1] + 1, *mark[2:])
    return runs


def _revive_marks(runs: list[Any]) -> Marks:
    marks: Marks = []
    for size, row in runs:
        if row is None:
            marks += [None] * size
        else:
            edit, line, *rest = _revive_mark(row)
            rows = zip(repeat(edit), count(line), *map(repeat, rest))
            marks += islice(map(_new_mark, rows), size)
    return marks


def _revive_mark(row: list[Any]) -> Mark:
    return _new_mark((*row[:-1], tuple(map(tuple, row[-1]))))


# As `Mark._make`, with no Python call for each line.
_new_mark: Callable[[Any], Mark] = partial(tuple.__new__, Mark)
