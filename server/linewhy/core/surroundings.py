"""Tying an activity to its tasks and to the research before it."""

from linewhy.core.activity import Activity
from linewhy.core.store import Store
from linewhy.core.story import Surroundings

_MOST_TASKS = 3


def surroundings_of(store: Store, activity: Activity) -> Surroundings:
    linked = (store.activities.get(key) for key in activity.related_ids or ())
    return Surroundings(
        tasks=store.activities.ancestors(activity, _MOST_TASKS)[::-1],
        research=[entry for entry in linked if entry and entry.type == "research"],
    )
