"""Activities as they stand after their amendments, and the tables that find them."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from linewhy.core.activity import Activity, amended
from linewhy.core.store.database import Database

# Every query for whole activities selects these, from `activities a` joined to `records r`.
COLUMNS = "coalesce(a.amended, r.payload), r.time, r.logs_dir, r.private"
SOURCE = "activities a JOIN records r ON r.seq = a.seq"


def fold(text: str) -> str:
    """The form in which text is searched: one width, one case."""
    return unicodedata.normalize("NFKC", text).casefold().replace("\0", " ")


def to_activity(row: Sequence[Any]) -> Activity:
    payload, time, logs_dir, private = row
    return Activity.from_json(
        json.loads(payload), time=time, logs_dir=logs_dir, private=bool(private)
    )


class Activities:
    def __init__(self, db: Database) -> None:
        self._db = db

    @staticmethod
    def serialize(payload: dict[str, Any]) -> str:
        return json.dumps(payload, ensure_ascii=False, separators=(",", ":"))

    def index(self, activity_id: str) -> None:
        """Bring an activity's derived rows up to date, if it has arrived and is not erased."""
        row = self._db.execute(
            """SELECT seq, time, payload FROM records
            WHERE id = ? AND kind = 'activity' AND payload IS NOT NULL""",
            (activity_id,),
        ).fetchone()
        if row is None:
            return
        seq, time, payload = row
        data = json.loads(payload)
        amendments = self._db.execute(
            """SELECT payload FROM records
            WHERE parent = ? AND kind = 'amendment' AND payload IS NOT NULL ORDER BY time, id""",
            (activity_id,),
        ).fetchall()
        for (fields,) in amendments:
            data = amended(data, json.loads(fields))
        activity = Activity.from_json(data)
        self._db.execute(
            "INSERT OR REPLACE INTO activities VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(seq, time, activity.type, activity.level, activity.status, activity.agent),
                *(activity.session, activity.branch, activity.sequence),
                self.serialize(data) if amendments else None,
                fold("\n".join(_searched_texts(activity))),
            ),
        )
        self._db.execute_many(
            "INSERT OR IGNORE INTO files VALUES (?, ?, ?)",
            ((path, time, seq) for path in activity.files or ()),
        )

    def select(self, condition: str, *parameters: object) -> list[Activity]:
        sql = f"SELECT {COLUMNS} FROM {SOURCE} WHERE {condition}"
        return [to_activity(row) for row in self._db.execute(sql, parameters)]

    def get(self, activity_id: str) -> Activity | None:
        return next(iter(self.select("r.id = ?", activity_id)), None)

    def starting_with(self, prefix: str, limit: int) -> list[Activity]:
        condition = "r.id >= ? AND r.id < ? ORDER BY r.id LIMIT ?"
        return self.select(condition, prefix, prefix + "\U0010ffff", limit)

    def ancestors(self, activity: Activity, limit: int) -> list[Activity]:
        """Its parent first. Parents may be missing, and may form a loop."""
        found = {activity.id: activity}
        while len(found) <= limit and activity.parent_id and activity.parent_id not in found:
            if (parent := self.get(activity.parent_id)) is None:
                break
            activity = found[parent.id] = parent
        return list(found.values())[1:]

    def children(self, activity_id: str, limit: int) -> list[Activity]:
        condition = "r.parent = ? AND r.kind = 'activity' ORDER BY r.time, r.id LIMIT ?"
        return self.select(condition, activity_id, limit)

    def naming(self, path: str, limit: int) -> list[Activity]:
        """The activities that name or edit a file, newest first."""
        sql = f"""SELECT {COLUMNS} FROM files f CROSS JOIN {SOURCE}
            WHERE f.path = ? AND a.seq = f.activity ORDER BY f.time DESC, r.id DESC LIMIT ?"""
        return [to_activity(row) for row in self._db.execute(sql, (path, limit))]

    def count_naming(self, path: str) -> int:
        return int(self._db.value("SELECT count(*) FROM files WHERE path = ?", (path,)))


def _searched_texts(activity: Activity) -> Iterator[str]:
    yield from (activity.summary, activity.intention or "", activity.context or "")
    for value in (activity.details, activity.research):
        if value is not None:
            yield Activities.serialize(value)
