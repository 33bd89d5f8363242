"""What the server leaves for the pauses between calls."""

import sqlite3
import time
from contextlib import closing

from tests.lsp.session import PATIENCE_SECONDS


def segments(workspace):
    with closing(sqlite3.connect(workspace.project.location.database)) as other:
        tables = other.execute("SELECT name FROM sqlite_master WHERE name GLOB '*_idx'").fetchall()
        sql = "SELECT count(DISTINCT segid) FROM {}"
        return max(other.execute(sql.format(name)).fetchone()[0] for (name,) in tables)


def test_the_index_is_merged_in_a_pause_and_loses_nothing(workspace, tools):
    for number in range(60):
        tools.log(f"Step number {number}")
    deadline = time.monotonic() + PATIENCE_SECONDS
    while segments(workspace) > 15:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert workspace.project.search("step number").total == 60


def test_other_writers_still_merge_the_index_themselves(workspace, tools):
    tools.log("First")
    tools.stop()
    # SQLite merges after every 64 pages.
    for number in range(70):
        workspace.agent(f"Step number {number}", {})
    assert segments(workspace) <= 30
