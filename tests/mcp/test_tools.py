"""Logging, research, and reading one entry or one line back."""

import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from linewhy import LinewhyError
from linewhy.core.store import database
from linewhy.mcp import logging_tools
from linewhy.mcp.tool import MOST_CHARACTERS
from tests.workspace import entry


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ({"a": {"b": 1}}, {"a": {"b": 1}}),
        ('{"a": "two\nlines"}', {"a": "two\nlines"}),
        ("plain words", {"text": "plain words"}),
        ("{not json", {"text": "{not json"}),
        ([1], {"items": [1]}),
        ("null", None),
    ],
)
def test_details_arrive_in_any_form(project, tools, given, stored):
    key = tools.log("x", details=given, files=None, sequence="2", relatedIds='["r"]', level="")
    activity = project.get(key)
    assert (activity.details, activity.sequence, activity.related_ids) == (stored, 2, ["r"])


def test_every_fault_of_a_call_is_told_at_once(project, tools):
    with pytest.raises(LinewhyError) as refusal:
        tools.call("log_activity", type="edit", summary="x", context=" ", sequence=-1)
    for part in ("code_generation", "intention is required", "context is required", "from 0"):
        assert part in str(refusal.value)
    assert project.search().total == 0


def test_an_unknown_argument_does_not_cost_the_entry(project, tools):
    answer = tools.call("log_activity", **entry(id="mine", logFilePrefix="x-", ticket=7))
    assert "ticket" in answer["warnings"][0]
    assert project.get(answer["logId"]).details == {"ticket": 7}


def test_a_locked_store_does_not_cost_the_entry(project, tools, monkeypatch):
    monkeypatch.setattr(logging_tools, "_LOCK_WAIT_SECONDS", 0)
    tools.log("First")
    other = sqlite3.connect(project.location.database)
    other.execute("BEGIN IMMEDIATE")
    answer = tools.call("log_activity", **entry("Second", logsDir="logs"))
    other.close()
    (warning,) = answer["warnings"]
    assert "do not log it again" in warning and "is locked" in warning
    assert tools.found(logsDir="logs") == ["Second"]


def test_no_call_queues_behind_a_thread_that_waits_for_the_store(project, tools, monkeypatch):
    """The day files' thread waits so while a long repair or forget runs."""
    monkeypatch.setattr(logging_tools, "_LOCK_WAIT_SECONDS", 0)
    project.record(entry("First"))
    is_waiting, may_retry = threading.Event(), database._may_retry

    def noting(*arguments):
        is_waiting.set()
        return may_retry(*arguments)

    monkeypatch.setattr(database, "_may_retry", noting)
    with (
        ThreadPoolExecutor(1) as pool,
        closing(sqlite3.connect(project.location.database)) as other,
    ):
        other.execute("BEGIN IMMEDIATE")
        waiter = pool.submit(tools.sessions.get().project.record, entry("Patient"))
        assert is_waiting.wait(database.LOCK_WAIT_SECONDS)
        tools.log("Second")
        assert not waiter.done()
    assert sorted(tools.found()) == ["First", "Patient", "Second"]


@pytest.mark.parametrize("lines", [":2", ":2:", ":2:4", ":2-3", ":3,2", "#L2-L3"])
def test_every_door_reads_a_path_with_lines_alike(workspace, tools, lines):
    workspace.agent("Write it", {"pay.py": "a = 1\nb = 2\nc = 3\n"})
    place = "pay.py" + lines
    key = workspace.project.record(entry("Name it", files=[place]))
    assert workspace.project.get(key).files == ["pay.py"]
    assert tools.text("why", file=place).startswith("pay.py:2  b = 2")
    assert tools.found(file=place) == ["Name it", "Write it"]
    assert "2 of 2 shown" in workspace.cli("search", "--file", place).stdout


def test_research_keeps_a_summary_and_never_the_response(tools):
    results = [{"title": f"Book {n}", "content": "the whole page"} for n in range(8)]
    tools.call("log_research", query="Docker Composeの使い方", topResults=results, duration_ms="12")
    answer = "あ" * 185 + " ghp_" + "a1B2" * 9 + "あ" * 500
    tools.call("log_research", query="node.js or C++?", answer=answer, response="the whole page")
    question, search = tools.call("search_research")["entries"]
    assert search["keywords"] == ["docker", "compose", "使", "方"] and search["durationMs"] == 12
    top = [{"title": f"Book {n}"} for n in range(5)]
    assert search["resultSummary"] == {"count": 8, "topResults": top}
    preview = question["resultSummary"]["answerPreview"]
    assert (question["type"], len(preview), "ghp_" in preview) == ("question", 200, False)
    assert question["keywords"] == ["node.js", "c++"]
    for keyword, count in {
        "docker compose": 1,
        "c++": 1,
        "使い方": 1,
        "whole": 0,
        "query": 0,
    }.items():
        assert tools.call("search_research", keyword=keyword)["totalCount"] == count


def test_the_research_cap_drops_the_oldest(workspace, tools):
    tools.log("Not research")
    for query in "abc":
        tools.call("log_research", query=query)
    assert len(tools.found()) == 4
    workspace.write(".linewhy.toml", "max_research_entries = 2\n")
    tools.call("log_research", query="d")
    assert tools.found() == ["d", "c", "Not research"]


def test_get_activity_and_show(workspace, tools):
    root = tools.log("Root")
    parent, source = tools.log("Parent", parentId=root), tools.log("Source")
    workspace.write("pay.py", "TIMEOUT = 5\n")
    fields = {"parent_id": parent, "related_ids": [source], "details": {"out": "a\n\x1b[2Jb"}}
    key = workspace.agent("Raise [red]", {"pay.py": "TIMEOUT = 30\n"}, **fields)
    tools.log("Child", parentId=key[:8])
    tools.log("Reader", relatedIds=[key[:8]])
    found = tools.call("get_activity", id=key[:8])
    kinds = ("ancestors", "children", "linksTo", "linkedFrom")
    relatives = [[other["summary"] for other in found[kind]] for kind in kinds]
    assert relatives == [["Parent", "Root"], ["Child"], ["Source"], ["Reader"]]
    assert found["edits"][0]["diff"] == "@@ -1 +1 @@\n-TIMEOUT = 5\n+TIMEOUT = 30"
    assert json.loads(workspace.cli("show", "--json", key).stdout) == found
    shown = workspace.cli("show", key[:8]).stdout
    for part in ("Raise [red]\nWhy: because", "Linked from", "Reader", "\n+TIMEOUT = 30\n"):
        assert part in shown
    assert "\x1b" not in shown


def test_get_activity_and_why_keep_to_the_cap(workspace, tools):
    lines = [f"value_{number} = {'9' * 100}\n" for number in range(300)]
    key = workspace.agent("Big", {"big.py": "".join(lines)})
    for number in range(40):
        lines[number] = f"other_{number} = 1\n"
        workspace.agent("x" * 300, {"big.py": "".join(lines)}, parent_id=key, intention="y" * 900)
    text = tools.text("get_activity", id=key)
    assert len(text) <= MOST_CHARACTERS and "were cut" in json.loads(text)["warnings"][0]
    text = tools.text("why", file="big.py:1-300")
    assert len(text) <= MOST_CHARACTERS and text.endswith("Ask about fewer lines.")


def test_why_for_a_line_a_range_and_a_file(workspace, tools):
    workspace.agent("First", {"a.py": "one = 1\n"})
    key = workspace.agent("Second", {"a.py": "one = 1\ntwo = 2\n"})
    workspace.write("a.py", "one = 1\ntwo = 2\ntyped by hand\n")
    line = tools.text("why", file="a.py", line="2", logsDir="logs")
    assert "Why: because: Second" in line and key in line and "First" not in line
    assert tools.text("why", file="a.py", line=1, endLine=3).count("Why:") == 2
    assert f"[{key[:8]}] Second" in tools.text("why", file="a.py")
    assert tools.text("why", file="a.py:3").startswith("No reason is recorded for a.py:3.")
    for arguments, cause in (({"line": 9}, "past the end"), ({"file": "b.py"}, "no such file")):
        with pytest.raises(LinewhyError, match=cause):
            tools.text("why", **{"file": "a.py", **arguments})
