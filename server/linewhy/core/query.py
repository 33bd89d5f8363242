"""A search for activities, and its result."""

from dataclasses import dataclass
from typing import Any

from linewhy.core.activity import Activity


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    """Every filter that is given must hold."""

    text: str | None = None
    type: str | None = None
    level: str | None = None
    file: str | None = None
    agent: str | None = None
    session: str | None = None
    limit: int = 50
    offset: int = 0


@dataclass(frozen=True, slots=True)
class SearchResult:
    activities: list[Activity]
    total: int
    offset: int
    limit: int

    def to_json(self) -> dict[str, Any]:
        logs = [activity.to_json() for activity in self.activities]
        return {"logs": logs, "totalCount": self.total, "offset": self.offset, "limit": self.limit}
