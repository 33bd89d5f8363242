"""Cursor's hook payloads."""

from __future__ import annotations

from linewhy.core.errors import InputError
from linewhy_integrations.agents.hook_places import project_of
from linewhy_integrations.agents.hook_turn import Turn, as_object, as_text
from linewhy_integrations.agents.replacements import replacements_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A Tab completion is the person's own typing. Failed edits change nothing, and a failed command
# has its afterShellExecution.
_QUIET_EVENTS = (
    *("sessionStart", "subagentStart", "subagentStop", "preCompact", "afterTabFileEdit"),
    *("afterMCPExecution", "preToolUse", "postToolUseFailure"),
)


def on_hook(payload: dict[str, Any]) -> None:
    event, tool = payload.get("hook_event_name"), payload.get("tool_name")
    # Edits and commands have events of their own, and would be recorded twice.
    if event in _QUIET_EVENTS or (event == "postToolUse" and tool not in ("WebSearch", "WebFetch")):
        return
    turn = Turn(
        "cursor",
        project_of(payload),
        payload.get("conversation_id") or payload.get("session_id"),
        turn=payload.get("generation_id"),
        model=as_text(payload.get("model")),
    )
    if event == "beforeSubmitPrompt":
        turn.prompt(as_text(payload.get("prompt")))
    elif event == "afterAgentThought":
        turn.words(as_text(payload.get("text")))
    elif event == "afterAgentResponse":
        turn.words(as_text(payload.get("text")))
        turn.outcome(as_text(payload.get("text")))
    elif event == "afterFileEdit":
        replacements = replacements_in(payload.get("edits"))
        turn.edit(None, payload.get("file_path"), lambda name: turn.from_disk(name, replacements))
    elif event == "afterShellExecution":
        turn.command(None, as_text(payload.get("command")), payload.get("duration"))
    elif event == "postToolUse":
        given, output = as_object(payload.get("tool_input")), payload.get("tool_output")
        turn.research(payload.get("tool_use_id"), str(tool), given, as_object(output) or output)
    elif event in ("stop", "sessionEnd"):
        turn.stop(finished=payload.get("status", event) in ("completed", "stop"))
    else:
        raise InputError(f"unknown hook event {str(event)[:80]!r}")
