"""Tying the agent's own `log_activity` calls in a task to the edits that they speak of.

A line's story takes its reason from a log entry that reports the same lines. roo-logger never
reported any, and a server that started late cannot, but the task shows which edits came before.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from linewhy.core.activity import Activity, Amendment, Edit
from linewhy.core.errors import InputError
from linewhy.core.intake import split_line_range
from linewhy.core.validation import parse_activity
from linewhy_integrations.agents.history import Workspace
from linewhy_integrations.agents.scribe import Call, Scribe, derived_id

_LOG_ID = re.compile(r'"logId":\s*"([\w-]{8,64})"')
_KEPT = ("type", "level", "summary", "intention", "context", "details", "parentId", "sequence")
# An entry of another type that names a file, such as an error, does not explain its change.
_ABOUT_CHANGES = ("code_generation", "file_operation", "decision_made")


class LogCalls:
    def __init__(self, workspace: Workspace, scribe: Scribe) -> None:
        self._workspace, self._scribe = workspace, scribe
        self._unlogged: list[tuple[Call, Edit]] = []

    def start_afresh(self) -> None:
        """An entry does not speak of what was done for an earlier request."""
        self._unlogged = []

    def note(self, call: Call, edits: list[Edit]) -> None:
        self._unlogged += [(call, edit) for edit in edits]

    def entries(
        self, call: Call, given: dict[str, Any], result: str
    ) -> Iterator[Activity | Amendment]:
        """The entry, under the id that its server gave it so that it is stored once."""
        if (found := _LOG_ID.search(result)) is None:
            return
        try:
            entry = parse_activity(
                {key: given.get(key) for key in (*_KEPT, "relatedIds", "logsDir")}
            )
        except InputError:
            entry = None
        if entry is not None:
            agent, session = self._scribe.agent, self._scribe.session
            yield replace(entry, id=found[1], time=call.time, agent=agent, session=session)
        if given.get("type") not in _ABOUT_CHANGES:
            return
        # Of several edits of a file, the entry surely speaks of the last only.
        latest = {edit.path: (edited, edit) for edited, edit in self._unlogged}
        for path, (edited, edit) in latest.items():
            if (ranges := self._named_lines(path, given)) is not None:
                self._unlogged = [pair for pair in self._unlogged if pair[1].path != path]
                yield Amendment(
                    id=derived_id(found[1], edited.id, path),
                    target=found[1],
                    # Next to the edit, or it would replay an old version over later ones.
                    time=edited.time + 1,
                    edits=[replace(edit, evidence="reported", lines=ranges, old_path=None)],
                )

    def _named_lines(self, path: str, given: dict[str, Any]) -> list[tuple[int, int]] | None:
        """The ranges of a file that the entry gives, none meaning all; None if it is not named."""
        files = given.get("files")
        if files and isinstance(files, list):
            named = [split_line_range(file) for file in files if isinstance(file, str)]
            spans = [span for file, span in named if self._workspace.name(file) == path]
            return [span for span in spans if span and all(spans)] if spans else None
        text = json.dumps([given.get("summary"), given.get("details")], ensure_ascii=False)
        for word in re.findall(r"[A-Za-z0-9_.:/\\@+-]+", text.replace("\\\\", "/")):
            word = split_line_range(word.rstrip(".:"))[0]
            if word == path.rpartition("/")[2] or (
                "/" in word and self._workspace.name(word) == path
            ):
                return []
        return None
