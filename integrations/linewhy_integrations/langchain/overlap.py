"""Sharing out a file's change between calls that ran at the same time.

The disk says what changed. The arguments only say which of the calls it can have been.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress, count
from typing import Any

from linewhy.core.activity import Edit
from linewhy.core.lineage.diff import common_runs
from linewhy.core.lineage.lines import split_lines
from linewhy_integrations.langchain.tool_kinds import command_in, paths_in, texts_in

Arguments = Mapping[str, Any]

_WRITES = re.compile(r"(?<!\d)>(?!&)|\s-p?i\b|--(?:fix|write)|\b(?:tee|mv|cp|rm|format|write\w*)\b")
_OLD_TEXT = ("old", "search", "find", "before")


def writes_to(arguments: Arguments, path: str) -> bool:
    """Whether a shell command names the file, and looks as if it writes."""
    command = command_in(arguments)
    name = rf"(?<![\w.-]){re.escape(posixpath.basename(path))}(?![\w.-])"
    return bool(re.search(name, command) and _WRITES.search(command))


def own_part(edit: Edit, own: Arguments, rivals: Sequence[Arguments]) -> Edit | None:
    """What can be put down to a file tool's call, when others may have written the file too."""
    if _accounts_for(own, edit):
        return edit
    if any(_accounts_for(rival, edit) for rival in rivals):
        return None
    if edit.after is None or edit.old_path:
        return replace(edit, evidence="reported")
    mine, theirs = _Wording(own), [_Wording(rival) for rival in rivals]
    old, new = split_lines(edit.before or ""), split_lines(edit.after)
    # The others' lines go on both sides, so that this edit leaves them with their owners.
    without: list[str] = []
    ranges: list[tuple[int, int]] = []
    for removed, added, start, shared in _hunks(old, new):
        is_mine = [mine.has(line) and not any(t.has(line) for t in theirs) for line in added]
        is_mine = _with_blank_lines(added, is_mine)
        if len(removed) == len(added):
            without += [r if m else a for r, a, m in zip(removed, added, is_mine, strict=True)]
        elif added and all(is_mine):
            without += removed
        else:
            without += [line for line, m in zip(added, is_mine, strict=True) if not m]
        without += shared
        for number in compress(count(start + 1), is_mine):
            adjoins = ranges and ranges[-1][1] == number - 1
            ranges.append((ranges.pop()[0] if adjoins else number, number))
    before = "".join(f"{line}\n" for line in without) if without else edit.before and ""
    return replace(edit, before=before, evidence="reported", lines=ranges) if ranges else None


def _hunks(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str], int, list[str]]]:
    """The lines removed, the lines added and where they start, and the shared lines after them."""
    old_at = new_at = 0
    for i, j, size in [*common_runs(old, new), (len(old), len(new), 0)]:
        yield old[old_at:i], new[new_at:j], new_at, new[j : j + size]
        old_at, new_at = i + size, j + size


def _with_blank_lines(lines: list[str], is_mine: list[bool]) -> list[bool]:
    """Blank lines go with a block that is otherwise all one call's."""
    written = [mine for line, mine in zip(lines, is_mine, strict=True) if line.strip()]
    return [True] * len(lines) if written and all(written) else is_mine


class _Wording:
    """The text that a call asks to be written."""

    def __init__(self, arguments: Arguments) -> None:
        texts = [split_lines(text.strip()) for text in _new_texts(arguments)]
        self._lines = {line.strip() for lines in texts for line in lines} - {""}
        # A replacement may start and end in the middle of a line.
        self._parts = {line.strip() for lines in texts for line in lines[:1] + lines[-1:]}

    def has(self, line: str) -> bool:
        return line.strip() in self._lines or any(part in line for part in self._parts)


def _new_texts(arguments: Arguments) -> list[str]:
    paths = set(paths_in(arguments))
    return [
        text
        for key, text in texts_in(arguments)
        if text not in paths and key != "command" and not key.lower().startswith(_OLD_TEXT)
    ]


def _accounts_for(arguments: Arguments, edit: Edit) -> bool:
    """Whether doing just what the call asks gives the file that is on disk."""
    before = edit.before or ""
    olds = [text for key, text in texts_in(arguments) if key.lower().startswith(_OLD_TEXT)]
    return any(
        edit.after in (new, before + new, *(before.replace(old, new) for old in olds[:8] if old))
        for new in _new_texts(arguments)[:8]
    )
