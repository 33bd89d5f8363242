"""Where erased edits stood: a checksum of the path, and a time.

Without its edit, a line would pass to a neighbour: to the edit whose line it had changed, as
`modified`, or to a report that spans it. A gap lets lineage withhold those claims. It travels in
the erasure, so a clone that never saw the edit answers the same.
"""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from linewhy.core.store.database import Database
from linewhy.core.store.edits import StoredEdit


class Gap(NamedTuple):
    time: int
    observed: bool


def describe(edits: Iterable[StoredEdit]) -> dict[str, Any]:
    """The payload of the erasure that takes these edits."""
    rows = {(_key(edit.path), edit.time, edit.evidence == "observed") for edit in edits}
    return {"gaps": [list(row) for row in sorted(rows)]} if rows else {}


class Gaps:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, payload: Mapping[str, Any]) -> None:
        if rows := payload.get("gaps"):
            self._db.execute_many("INSERT OR IGNORE INTO gaps VALUES (?, ?, ?)", rows)

    def exist(self) -> bool:
        return self._db.value("SELECT 1 FROM gaps LIMIT 1") is not None

    def of(self, path: str) -> list[Gap]:
        rows = self._db.execute("SELECT time, observed FROM gaps WHERE path = ?", (_key(path),))
        return [Gap(time, bool(observed)) for time, observed in rows]


def _key(path: str) -> int:
    return zlib.crc32(path.encode())
