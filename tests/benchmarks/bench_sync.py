"""Whole `linewhy` commands on a store of 100,000 activities, with a bare remote on this disk."""

import subprocess
from itertools import islice

from linewhy import Activity
from tests.benchmarks import corpus
from tests.benchmarks.measure import milliseconds, percentile, report
from tests.workspace import Workspace

ACTIVITIES = 100_000


def seconds(clone, *arguments, says):
    done = []
    elapsed = milliseconds(lambda: done.append(clone.cli(*arguments)))
    assert says in done[0].stdout + done[0].stderr, done[0]
    return elapsed / 1000


def run(folder):
    remote = folder / "remote.git"
    subprocess.run(["git", "init", "-q", "--bare", remote], check=True)
    one, two = (Workspace.create(folder / name) for name in ("one", "two"))
    for clone in (one, two):
        clone.git("remote", "add", "origin", remote.as_uri())
    entries = map(Activity.from_json, corpus.activities(ACTIVITIES))
    while batch := list(islice(entries, 5000)):
        last = one.project.record_all(batch)[-1]

    report("send 100,000 activities", seconds(one, "sync", says="sent 100,000"), "s", at_most=60)
    size = sum(file.stat().st_size for file in remote.rglob("*") if file.is_file())
    report("their size on the remote", size / 1e6, "MB")
    report("receive and index them", seconds(two, "sync", says="Received 100,000"), "s")

    lines, sends, receipts = corpus.source_lines(500), [], []
    for number in range(7):
        lines[number] = f"changed_{number} = True"
        one.agent(f"One more, {number}", {"pay.py": "\n".join(lines)})
        sends.append(seconds(one, "sync", says="sent 1."))
        receipts.append(seconds(two, "sync", says="Received 1 record"))
    report("send one more, median", percentile(sends, 0.5), "s", at_most=1)
    report("receive one more, median", percentile(receipts, 0.5), "s", at_most=1)

    backup = folder / "backup.jsonl"
    report("export a backup", seconds(one, "export", "-o", backup, says="Wrote"), "s")
    report("forget one activity", seconds(one, "forget", last, says="Forgot 1"), "s")
    report("the sync that follows", seconds(one, "sync", says="written anew"), "s")
    report("a teammate's sync after that", seconds(two, "sync", says="Received 1 record"), "s")
    for clone in (one, two):
        clone.project.close()
