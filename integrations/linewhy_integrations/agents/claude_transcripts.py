"""Claude Code's transcripts: the words before a call, and whole past conversations."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from linewhy.core import clock
from linewhy.core.activity import Activity, Amendment, Edit
from linewhy.core.errors import InputError
from linewhy.core.importing import Imported, Progress, store_entries
from linewhy.core.project import Project
from linewhy.core.source_files import read_text
from linewhy.core.store import sessions
from linewhy_integrations.agents import claude_hook as tools
from linewhy_integrations.agents.history import Workspace, blocks_of, elsewhere_note, words_after
from linewhy_integrations.agents.hook_events import call_id
from linewhy_integrations.agents.log_calls import LogCalls
from linewhy_integrations.agents.payloads import as_object, as_text
from linewhy_integrations.agents.replacements import replacements_in, whole_line_patch
from linewhy_integrations.agents.scribe import Call, Request, Scribe, Words, files_under

TITLE = "Claude Code"
Line = dict[str, Any]

_LINES_BEFORE_A_CALL = 60
_NOT_A_PROMPT = re.compile(
    r"\s*(\[Request interrupted|<(local-command-|ide_|system-reminder|bash-|task-notification))"
)
_DENIAL = "The user doesn't want to proceed"


class Excerpt:
    """The part of a transcript around an offset, so that its size does not matter."""

    def __init__(self, path: str, offset: int, reach: int) -> None:
        self._path, self._offset, self._reach = path, offset, reach

    @cached_property
    def _data(self) -> bytes:
        try:
            with open(self._path, "rb") as file:
                file.seek(max(0, self._offset - self._reach))
                return file.read(2 * self._reach)
        except (OSError, ValueError):
            return b""

    def words_before(self, call: str) -> Words | None:
        data, mark = self._data, json.dumps(call).encode()
        at = data.find(mark)
        while at >= 0:
            start = end = data.find(b"\n", at) % (len(data) + 1)
            for _ in range(_LINES_BEFORE_A_CALL):
                start = max(0, data.rfind(b"\n", 0, start))
            reader = _Speech()
            for line in _parsed(data[start:end].split(b"\n"), []):
                for use, words in reader.calls_in(line):
                    if use.get("id") == call:
                        return words
            at = data.find(mark, end)
        return None


class _Speech:
    """Follows what the model says. One message is spread over lines, with results in between."""

    def __init__(self) -> None:
        # For the main conversation and each subagent: the message's id and its blocks so far.
        self._messages: dict[object, tuple[object, list[dict[str, Any]]]] = {}

    def calls_in(self, line: Line) -> Iterator[tuple[dict[str, Any], Words]]:
        speaker = bool(line.get("isSidechain")), str(line.get("agentId"))
        message = as_object(line.get("message"))
        identity, blocks = self._messages.get(speaker, (None, []))
        if line.get("type") == "user":
            if identity is None or _prompt_text(line):
                self._messages.pop(speaker, None)
            else:
                blocks.append({"type": "tool_result"})
        elif line.get("type") == "assistant":
            if message.get("id") != identity and any(
                b.get("type") == "tool_result" for b in blocks
            ):
                blocks = []
            self._messages[speaker] = message.get("id"), blocks
            for block in blocks_of(message):
                if block.get("type") == "tool_use":
                    yield block, words_after(blocks, as_text(message.get("model")) or "unknown")
                blocks.append(block)


def import_transcripts(project: Project, path: Path, progress: Progress) -> Imported | None:
    result, elsewhere, found = Imported("Claude Code transcripts"), Counter[str](), False
    files = files_under(path, ".jsonl")
    for number, name in enumerate(files):
        progress(number, len(files))
        damaged: list[int] = []
        try:
            with open(name, "rb") as file:
                first = next(filter(_is_message, _parsed(islice(file, 200), [])), None)
                if first is None:
                    continue
                found = True
                if not (workspace := Workspace.of(project, first["cwd"])):
                    elsewhere[first["cwd"]] += 1
                    continue
                file.seek(0)
                session = as_text(first.get("sessionId")) or Path(name).stem
                entries = _Conversation(workspace, session).entries(_parsed(file, damaged))
                store_entries(project, entries, name, result)
        except OSError as error:
            result.problems.append(f"cannot read {name}: {error.strerror}")
        if damaged:
            more = f" and {len(damaged) - 1} more" if damaged[1:] else ""
            result.problems.append(f"{name}: line {damaged[0]}{more}: not valid JSON, so left out")
    result.notes += elsewhere_note(elsewhere, "transcript")
    return result if found else None


def started_in(name: str) -> str | None:
    """The folder in which a transcript's conversation began."""
    with open(name, "rb") as file:
        first = next(filter(_is_message, _parsed(islice(file, 200), [])), None)
    return first["cwd"] if first else None


class _Conversation:
    def __init__(self, workspace: Workspace, session: str) -> None:
        self._workspace, self._project = workspace, workspace.project
        self._scribe = Scribe(self._project.intake, TITLE, session)
        self._log_calls = LogCalls(workspace, self._scribe)
        self._request = Request()
        self._time = 0

    def entries(self, lines: Iterable[Line]) -> Iterator[Activity | Amendment]:
        speech, prompts, outcome = _Speech(), Counter[str](), ""
        pending: dict[str, tuple[dict[str, Any], Words]] = {}
        for line in lines:
            pending |= {str(use.get("id")): (use, words) for use, words in speech.calls_in(line)}
            if line.get("type") not in ("user", "assistant"):
                continue
            blocks, main = blocks_of(as_object(line.get("message"))), not line.get("isSidechain")
            if main and (text := _prompt_text(line)):
                if self._request.id:
                    yield self._scribe.ending(self._request.id, self._time, outcome)
                self._advance(line)
                first = self._scribe.request_id(text, 0)
                self._request = Request(self._scribe.request_id(text, prompts[first]), text)
                prompts[first] += 1
                self._log_calls.start_afresh()
                details = {"turn": line["promptId"]} if line.get("promptId") else None
                yield self._scribe.request(str(self._request.id), self._time, text, details=details)
            self._advance(line)
            if main:
                ended = line["type"] == "assistant" and blocks[-1:] and "text" in blocks[-1]
                outcome = as_text(blocks) if ended else ""
            for block in blocks:
                if called := pending.pop(str(block.get("tool_use_id")), None):
                    yield from self._call(*called, block, line.get("toolUseResult"))
        if self._request.id and outcome:
            yield self._scribe.ending(self._request.id, self._time, outcome)

    def _advance(self, line: Line) -> None:
        try:
            self._time = max(self._time + 1, clock.from_timestamp(as_text(line.get("timestamp"))))
        except InputError:
            self._time += 1

    def _call(
        self, use: dict[str, Any], words: Words, answer: dict[str, Any], response: object
    ) -> Iterator[Activity | Amendment]:
        tool, given, scribe = use.get("name"), as_object(use.get("input")), self._scribe
        if str(tool).endswith("__log_activity"):
            self._time += 2
            yield from self._log_calls.logged(self._time, given, as_text(answer.get("content")))
        if tool not in (*tools.EDIT_TOOLS, *tools.SHELL_TOOLS, *tools.WEB_TOOLS):
            return
        identity, request = call_id(TITLE, scribe.session, str(use.get("id"))), self._request
        with self._project.reading():
            known = self._project.store.activities.get(identity)
            if request.id is None:
                # A subagent's transcript has no prompt of the person's.
                for parent in sessions.requests(self._project.store, scribe.session, self._time, 1):
                    request = Request(parent.id, parent.intention or "")
        if known and known.model is None:
            yield scribe.late_words(identity, self._time, words)
        words = words._replace(text=words.text or as_text(given.get("description")))
        self._time += 1
        call = Call(identity, self._time, request, words, {"tool": tool, "call": use.get("id")})
        text, failed = as_text(answer.get("content")), bool(answer.get("is_error"))
        denied = failed and text.startswith(_DENIAL)
        feedback = text.partition("the user said:")[2] if denied else ""
        if tool in tools.SHELL_TOOLS:
            command = self._workspace.command(as_text(given.get("command")))
            if denied:
                yield scribe.refusal(call, f"run {command}", True, feedback)
            else:
                yield scribe.command(call, command, tools.exit_code(text) if failed else 0, failed)
        elif tool in tools.WEB_TOOLS:
            if not failed:
                kind = "question" if tool == "WebFetch" else "search"
                yield scribe.research(call, given, response or text, kind)
        elif name := self._workspace.name(tools.edited_path(given)):
            if failed:
                yield scribe.refusal(call, f"edit {name}", denied, feedback)
            else:
                created = {"type": "create"} if text.startswith("File created") else {}
                edits = self._edits(name, str(tool), given, as_object(response) or created)
                yield from self._log_calls.edited(call, edits)
                yield scribe.edit(call, [name], edits)

    def _edits(self, name: str, tool: str, given: Line, result: Line) -> list[Edit]:
        try:
            change = tools.whole_change(tool, given, result) or tools.patch_change(given, result)
            if change is None and not result.get("userModified"):
                replacements = replacements_in(given.get("edits", [given]))
                now = read_text(self._project.location, name) or ""
                change = {"patch": whole_line_patch(now, replacements)}
        except (InputError, ValueError, KeyError, TypeError, AttributeError):
            # The format is not published. An edit in an unknown shape still names its file.
            return []
        return [Edit(name, **change)] if change and change.get("patch") != "" else []


def _parsed(rows: Iterable[bytes], damaged: list[int]) -> Iterator[Line]:
    for number, row in enumerate(rows, 1):
        try:
            yield as_object(json.loads(row))
        except (ValueError, RecursionError):
            # The last line may be half written.
            if row.strip() and row.endswith(b"\n"):
                damaged.append(number)


def _is_message(line: Line) -> bool:
    is_turn = line.get("type") in ("user", "assistant") and isinstance(line.get("message"), dict)
    return is_turn and isinstance(line.get("cwd"), str)


def _prompt_text(line: Line) -> str:
    """What the person typed, if the line is a prompt."""
    blocks = blocks_of(as_object(line.get("message")))
    if line.get("type") != "user" or line.get("isMeta") or line.get("isCompactSummary"):
        return ""
    if any(block.get("type") == "tool_result" for block in blocks):
        return ""
    texts = [as_text(block.get("text")) for block in blocks]
    text = "\n".join(text for text in texts if not _NOT_A_PROMPT.match(text)).strip()
    if text.startswith("<command-"):
        return " ".join(re.findall(r"(?s)<command-(?:name|args)>(.*?)</command-", text)).strip()
    return text


def past_transcripts(project: Project) -> list[Path]:
    """Claude Code names a project's folder after its path."""
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(project.root))[:200]
    return [
        folder
        for folder in sorted(Path(home, "projects").glob(slug + "*"))
        if any(Workspace.of(project, started_in(str(f))) for f in folder.glob("*.jsonl"))
    ]
