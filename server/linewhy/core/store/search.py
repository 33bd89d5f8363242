"""Finding activities by text and by field."""

from linewhy.core.activity import Activity
from linewhy.core.query import Query
from linewhy.core.store import Store
from linewhy.core.store.activities import fold


def search(store: Store, query: Query) -> tuple[list[Activity], int]:
    """One page of the matches, newest first, and the number of all matches."""
    tests = {
        "a.type = ?": query.type,
        "a.level = ?": query.level,
        "a.agent = ?": query.agent,
        "a.session = ?": query.session,
        "a.seq IN (SELECT activity FROM files WHERE path = ?)": query.file,
        "instr(a.text, ?)": fold(query.text) if query.text else None,
    }
    given = {test: value for test, value in tests.items() if value is not None}
    condition = " AND ".join(given) or "1"
    total = store.db.value(
        f"SELECT count(*) FROM activities a WHERE {condition}", [*given.values()]
    )
    page = f"{condition} ORDER BY a.time DESC, r.id DESC LIMIT ? OFFSET ?"
    return store.activities.select(page, *given.values(), query.limit, query.offset), total
