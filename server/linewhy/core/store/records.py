"""The log of records. It is the truth: storing a record twice is harmless."""

import json

from linewhy.core.lineage.neighbours import REACH
from linewhy.core.record import Record
from linewhy.core.store.activities import Activities
from linewhy.core.store.database import Database
from linewhy.core.store.edits import Edits, StoredEdit
from linewhy.core.store.steps import Steps


class Records:
    def __init__(self, db: Database, activities: Activities, edits: Edits, steps: Steps) -> None:
        self._db = db
        self._activities = activities
        self._edits = edits
        self._steps = steps

    def origin(self) -> str:
        """This clone's name among the clones that share records."""
        return str(self._db.value("SELECT value FROM meta WHERE key = 'origin'"))

    def has(self, record_id: str) -> bool:
        return self._db.value("SELECT 1 FROM records WHERE id = ?", (record_id,)) is not None

    def add(self, record: Record) -> bool:
        """Store a record, and say whether it was new."""
        if self.has(record.id):
            return False
        payload = record.payload
        seq = self._db.insert(
            "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(record.id, record.kind, record.version, record.time),
                *(record.origin or self.origin(), record.parent, record.private, record.logs_dir),
                None if payload is None else Activities.serialize(payload),
            ),
        )
        self._db.execute_many(
            "INSERT OR IGNORE INTO links VALUES (?, ?)", ((i, seq) for i in record.related)
        )
        activity_id = record.id if record.kind == "activity" else record.parent
        if activity_id is not None:
            self._activities.index(activity_id)
            if added := self._edits.add(seq, record, activity_id):
                self._drop_steps_that_depend_on(added)
        return True

    def _drop_steps_that_depend_on(self, added: list[StoredEdit]) -> None:
        """Later edits build on these. An earlier one may be the first half of a move."""
        start = added[0].place
        nearby = self._edits.preceding(start, REACH)
        if self._steps.last_place() > start:
            start = nearby[-1].place if nearby else start
        elif others := [e for e in nearby if any(e.path != edit.path for edit in added)]:
            removed = set().union(*(self._edits.changed_lines(edit)[0] for edit in added))
            halves = self._db.execute(
                """SELECT DISTINCT edit FROM changed_lines
                WHERE line IN (SELECT value FROM json_each(?)) AND added AND time >= ?""",
                (json.dumps(list(removed)), others[-1].time),
            ).fetchall()
            start = min([start, *(edit.place for edit in others if (edit.seq,) in halves)])
        self._steps.drop_from(start)
