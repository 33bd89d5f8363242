"""Coding agents, found through the entry-point group `linewhy.agents`.

An agent is a module with a `TITLE` and whichever functions of `Agent` apply to it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from linewhy.core.errors import InputError

GROUP = "linewhy.agents"


@cache
def _entry_points() -> dict[str, Callable[[], Any]]:
    from importlib.metadata import entry_points

    return {point.name: point.load for point in entry_points(group=GROUP)}


def names() -> list[str]:
    return sorted(_entry_points())


def load(name: str) -> Any:
    if name not in _entry_points():
        raise InputError(f"no agent is named {name!r}; there are: {', '.join(names())}")
    return _entry_points()[name]()
