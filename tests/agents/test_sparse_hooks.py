"""Hooks that tell less than usual: events are missed, and fields are absent or odd."""

import pytest

from tests.agents.players import activities, hook, reasons
from tests.workspace import Workspace

RAISE = [{"old_string": "= 5", "new_string": "= 30"}]


def raise_the_timeout(workspace, path="pay.py"):
    workspace.write(path, "TIMEOUT = 30\n")
    return str(workspace.root / path)


def test_a_persons_edit_before_a_turn_whose_prompt_was_missed_is_nobodys(shop, cursor):
    cursor.prompt("Look around")
    shop.write("notes.py", "NOTE = 'typed by a person'\n")
    cursor.turn += 1
    cursor.bash("Build", "touch out.txt")
    cursor.bash("Generate", "echo 'REGION = 12' > new.py")

    assert reasons(shop, "notes.py") == [None]
    assert reasons(shop, "new.py") == ["Generate"]


def test_a_repeated_command_with_no_id_has_its_own_reason_each_time(shop, cursor, claude):
    cursor.prompt("Count")
    for words in ("First", "Second"):
        cursor.bash(words, "wc -c pay.py >> pay.py")
    cursor.stop()
    for request in ("Third", "Fourth"):
        claude.prompt(request)
        shop.write("pay.py", shop.read("pay.py") + f"STEP = '{request}'\n")
        claude.fire("PostToolUse", tool_name="Bash", tool_input={"command": "./generate"})
        claude.stop()

    assert reasons(shop, "pay.py")[3:] == ["First", "Second", "Third", "Fourth"]


def test_a_relative_path_counts_from_the_agents_folder(shop, claude):
    raise_the_timeout(shop, "api/pay.py")
    given = {"file_path": "pay.py"} | RAISE[0]
    claude.fire("PostToolUse", cwd=str(shop.root / "api"), tool_name="Edit", tool_input=given)

    assert shop.owners("api/pay.py") == ["Edit api/pay.py"]


def test_with_no_workspace_roots_the_file_tells_the_project(shop, cursor, home):
    cursor.folder = home / ".cursor"
    cursor.folder.mkdir()
    cursor.fire("beforeSubmitPrompt", prompt="Hello", workspace_roots=[])
    cursor.fire("afterFileEdit", file_path=raise_the_timeout(shop), edits=RAISE, workspace_roots=[])

    assert shop.owners("pay.py") == ["Edit pay.py"]
    assert list(cursor.folder.iterdir()) == []


@pytest.mark.parametrize("is_set_up", [True, False])
def test_an_edit_in_a_workspaces_second_folder(shop, cursor, tmp_path, is_set_up):
    other = Workspace.create(tmp_path / "other")
    if is_set_up:
        other.cli("init", "cursor")
    roots = {"workspace_roots": [str(shop.root), str(other.root)]}
    cursor.fire("beforeSubmitPrompt", prompt="Stop the timeouts", **roots)
    cursor.fire("afterFileEdit", file_path=raise_the_timeout(other), edits=RAISE, **roots)

    with other.project as project:
        reason = project.why("pay.py", 1).reason
    assert reason == ("Stop the timeouts" if is_set_up else "Edit pay.py")
    assert activities(shop, type="code_generation") == []


def test_an_edit_in_an_unknown_shape_still_names_its_file(shop, claude):
    given = {"file_path": raise_the_timeout(shop)}
    claude.call("Slow", "Edit", given, {"structuredPatch": [{"rows": 1}]})

    assert [a["files"] for a in activities(shop)] == [["pay.py"]]
    assert "claude, just now" in shop.cli("doctor").stdout


def test_a_missing_session_or_command_leaves_its_cause(shop, claude):
    hook("claude", {"hook_event_name": "Stop"}, shop.root)
    claude.fire("PostToolUse", tool_name="Bash")

    report = shop.cli("doctor").stdout
    assert "names no session" in report
    assert "names no command" in report
    assert activities(shop) == []


def test_a_prompt_that_no_hook_saw_comes_from_the_transcript(shop, claude):
    claude.line("user", {"content": "Write the docs"})
    claude.line("user", {"content": "Stop the timeouts"})
    claude.edit("", "pay.py", "TIMEOUT = 5", "TIMEOUT = 30")
    claude.prompt("Sell abroad")
    claude.stop()
    claude.line("user", {"content": "A hook asks you to go on"}, isMeta=True)
    claude.edit("", "pay.py", "JPY", "EUR")
    claude.line("user", {"content": "Retry more often"})
    claude.edit("", "pay.py", "RETRIES = 1", "RETRIES = 4")

    assert reasons(shop, "pay.py") == ["Stop the timeouts", "Sell abroad", "Retry more often"]
    assert shop.project.why("pay.py", 2).surroundings.tasks[0].summary == "Sell abroad"


def test_a_write_keeps_its_lines_when_a_parallel_commands_hook_comes_first(shop, cursor):
    shop.write("notes.py", "NOTE = 'typed by a person'\n")
    cursor.prompt("Add notes")
    texts = {"new.py": "REGION = 12\n", "notes.py": shop.read("notes.py") + "MORE = 34\n"}
    for path, text in texts.items():
        shop.write(path, text)
    cursor.fire("afterShellExecution", command="ls")
    for path, text in texts.items():
        edits = [{"old_string": "", "new_string": text}]
        cursor.fire("afterFileEdit", file_path=str(shop.root / path), edits=edits)

    assert reasons(shop, "new.py") == ["Add notes"]
    assert reasons(shop, "notes.py") == [None, "Add notes"]
