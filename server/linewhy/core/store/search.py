"""Finding activities by text and by field."""

import json
from typing import Any

from linewhy.core.activity import Activity
from linewhy.core.query import LogScope, Query
from linewhy.core.store import Store
from linewhy.core.store.database import Database
from linewhy.core.store.text_index import fold, match_expressions

# SQL conditions on the activity `a`, each with the values of its parameters.
Tests = dict[str, tuple[Any, ...]]

_LISTED = "(SELECT value FROM json_each(?))"
# A link may come from an amendment, whose parent is the activity.
_LINKED = """a.seq IN (SELECT t.seq FROM links l JOIN records s ON s.seq = l.record
    JOIN records t ON t.id = iif(s.kind = 'activity', s.id, s.parent) WHERE l.target {})"""
_COPIES = f"(SELECT activity FROM log_copies WHERE log_file IN {_LISTED})"
_TASK_OR_EDIT = """(a.status IS NOT NULL
    OR (a.captured AND a.type IN ('conversation', 'code_generation', 'file_operation'))
    OR EXISTS (SELECT 1 FROM records r JOIN edits e ON e.activity = r.id WHERE r.seq = a.seq))"""
# Up to this many activities outside a scope are listed, which spares a look at each one inside.
_FEW = 5000


def search(store: Store, query: Query) -> tuple[list[Activity], int]:
    """One page of the matches, newest first, and the number of all matches."""
    tests, excluded = _field_tests(query), []
    if query.scope is not None:
        excluded = _outside(store.db, query.scope)
        if len(excluded) > _FEW:
            tests, excluded = tests | _inside(query.scope), []
    for terms in _readings(query.text):
        matches = _Matches(store.db, terms, tests, excluded)
        if total := matches.count():
            page = matches.newest(min(total, query.offset + query.limit))[query.offset :]
            condition = f"a.seq IN {_LISTED} ORDER BY a.time DESC, r.id DESC"
            return store.activities.select(condition, json.dumps(page)), total
    return [], 0


def _readings(text: str | None) -> list[list[str]]:
    whole = fold(text or "")
    words = list(dict.fromkeys(whole.split()))
    if not words:
        return [[]]
    return [[whole]] if words == [whole] else [[whole], words]


def _field_tests(query: Query) -> Tests:
    first, last = query.span()
    any_related = None if query.related_ids is None else json.dumps(list(query.related_ids))
    tests = {
        "a.type = ?": query.type,
        "a.level = ?": query.level,
        "a.agent = ? COLLATE NOCASE": query.agent,
        "a.session = ?": query.session,
        "a.research = ?": query.research_type,
        "a.time >= ?": first,
        "a.time <= ?": last,
        "a.sequence >= ?": query.sequence_from,
        "a.sequence <= ?": query.sequence_to,
        "a.seq IN (SELECT activity FROM files WHERE path = ?)": query.file,
        "a.seq IN (SELECT seq FROM records WHERE parent = ?)": query.parent_id,
        _LINKED.format("= ?"): query.related_id,
        _LINKED.format(f"IN {_LISTED}"): any_related,
    }
    return {test: (value,) for test, value in tests.items() if value is not None}


def _inside(scope: LogScope) -> Tests:
    files = json.dumps(list(scope.files))
    test = f"""(a.log_file IN {_LISTED} OR a.seq IN {_COPIES}
        OR (a.log_file IS NULL AND ? AND {_TASK_OR_EDIT}))"""
    return {test: (files, files, scope.with_captured)}


def _outside(db: Database, scope: LogScope) -> list[int]:
    files = json.dumps(list(scope.files))
    rows = db.execute(
        f"""SELECT seq FROM activities a WHERE a.seq NOT IN {_COPIES}
            AND a.log_file IN (SELECT id FROM log_files WHERE id NOT IN {_LISTED})
        UNION ALL SELECT seq FROM activities a
            WHERE a.log_file IS NULL AND NOT (? AND {_TASK_OR_EDIT})
        LIMIT ?""",
        (files, files, scope.with_captured, _FEW + 1),
    )
    return [seq for (seq,) in rows]


class _Matches:
    """The activities that have all the terms and pass all the tests."""

    def __init__(self, db: Database, terms: list[str], tests: Tests, excluded: list[int]) -> None:
        self._db = db
        self._has_field_tests = bool(tests)
        self._tests = dict(tests)
        expressions = match_expressions(terms)
        self._index = next(iter(expressions), None)
        self._key = f"{self._index}.rowid" if self._index else "a.seq"
        for table, expression in expressions.items():
            # The plus keeps SQLite from running the first match once for each row of the second.
            test = f"{table} MATCH ?"
            within = f"+{self._key} IN (SELECT rowid FROM {table} WHERE {test})"
            self._tests[test if table == self._index else within] = (expression,)
        if excluded:
            self._tests[f"{self._key} NOT IN {_LISTED}"] = (json.dumps(excluded),)

    def count(self) -> int:
        return self._select("count(*)", join=self._has_field_tests)[0]

    def newest(self, count: int) -> list[int]:
        """The first `count` in the total order, by time and then id."""
        bound = "1"
        if self._index:
            # Rows are mostly stored in the order of time. The last ones stored give a time that
            # the newest cannot be older than, and so a row before which the index is not read.
            times = self._select("a.time", f"ORDER BY {self._key} DESC LIMIT {count}")
            earliest = (
                "SELECT min(+seq) FROM activities INDEXED BY activities_by_time WHERE time >= ?"
            )
            bound = f"{self._key} >= {self._db.value(earliest, (min(times),))}"
            bound += f" AND a.time >= {min(times)}"
        identity = "(SELECT id FROM records WHERE seq = a.seq)"
        return self._select(
            "a.seq", f"AND {bound} ORDER BY a.time DESC, {identity} DESC LIMIT {count}"
        )

    def _select(self, column: str, rest: str = "", *, join: bool = True) -> list[int]:
        source = self._index or "activities a"
        if self._index and join:
            source += f" CROSS JOIN activities a ON a.seq = {self._key}"
        sql = f"SELECT {column} FROM {source} WHERE {' AND '.join(self._tests) or 1} {rest}"
        values = [value for group in self._tests.values() for value in group]
        return [value for (value,) in self._db.execute(sql, values)]
