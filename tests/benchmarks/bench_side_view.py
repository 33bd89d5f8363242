"""Opening the side view on 100,000 activities, through a real `linewhy lsp`."""

import asyncio
import time
from itertools import islice

from linewhy import Activity
from tests.benchmarks import corpus, measure
from tests.lsp.session import Session, until
from tests.workspace import Workspace

COUNT = 100_000
TARGET = 300


def run(folder):
    # In the second shape, every activity must be passed over before the only task is found.
    for name, entries in (("many tasks", _many_tasks()), ("one task", _one_task())):
        workspace = Workspace.create(folder / name)
        while batch := list(islice(entries, 5000)):
            workspace.project.record_all(map(Activity.from_json, batch))
        workspace.project.close()
        asyncio.run(_measure(workspace.root, name))


def _many_tasks():
    for number, entry in enumerate(corpus.activities(COUNT)):
        entry["files"] = [entry["details"]["file_path"]]
        yield entry | ({"type": "research"} if number % 200 == 0 else {})


def _one_task():
    entries = _many_tasks()
    yield (task := next(entries) | {"type": "decision_made"})
    yield from (entry | {"parentId": task["id"]} for entry in entries)


async def _measure(root, name):
    editor = Session()
    await editor.start([root], "visual-studio-code", {"clientCommands": True})
    await until(lambda: editor.statuses)

    async def timed(what, *requests):
        started = time.perf_counter()
        answers = await asyncio.gather(*(editor.ask("tree", limit=50, **r) for r in requests))
        measure.report(f"{name}: {what}", 1000 * (time.perf_counter() - started), "ms", TARGET)
        assert all(answer["rows"] for answer in answers)
        return answers[0]["rows"]

    rows = await timed("first opening, tasks and research", {"view": "tasks"}, {"view": "research"})
    task = next(row for row in rows if row["expandable"])
    await timed("expanding a task", {"view": "tasks", "parent": task["target"]})
    file = root / "src/part_1/module_1.py"
    await timed("filtering to one file", {"view": "tasks", "file": file.as_uri()})
    await editor.stop()
