"""Files that defeat a plain diff. Each must get an answer, or a stated refusal, within 2 s."""

import json
import random

from tests.benchmarks import corpus, measure
from tests.workspace import Workspace, entry


def _files():
    chance = random.Random(1)
    code = corpus.source_lines(100_000)
    yield "minified, 2 MB", [";".join(code[:50_000]).replace(" ", "")]
    yield "100,000 lines", code
    yield "49,000 lines", code[:49_000]
    yield "49,000 identical lines", ["    retry(order),"] * 49_000
    yield "49,000 lines of five kinds", chance.choices(["a,", "b,", "c,", "d,", "e,"], k=49_000)


def _changed(lines, seed):
    chance, lines = random.Random(seed), list(lines)
    for number in range(50):
        at = chance.randrange(len(lines))
        if len(lines) == 1:
            cut = chance.randrange(len(lines[0]))
            lines[0] = f"{lines[0][:cut]}x{number};{lines[0][cut:]}"
        else:
            lines[at : at + number % 3] = [corpus.statement(chance)]
    return lines


def run(folder):
    for number, (name, lines) in enumerate(_files()):
        workspace = Workspace.create(folder / str(number))
        edited = _changed(lines, 1)
        texts = [None, *("\n".join(text) + "\n" for text in (lines, edited, _changed(edited, 2)))]
        for before, after in (texts[0:2], texts[1:3]):
            edit = {"path": "a.js", "before": before, "after": after}
            _timed(f"{name}: record", workspace, "record", feed=json.dumps(entry(edits=[edit])))
        workspace.write("a.js", texts[3])
        _timed(f"{name}: why", workspace, "why", "a.js:1")


def _timed(name, workspace, *arguments, feed=""):
    done = []
    elapsed = measure.milliseconds(lambda: done.append(workspace.cli(*arguments, feed=feed)))
    refused = "over the limit" in done[0].stderr
    assert refused or not done[0].returncode, done[0].stderr
    measure.report(name + " (refused)" * refused, elapsed / 1000, "s", 2)
