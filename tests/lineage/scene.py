"""The helper behind the lineage tests: marked source in, marked source expected.

Each line of a marked text is `OWNER|code`. The owner is an activity's letter, in lower case for a
line that someone has changed since, or a space for nobody. A line with no bar is not judged.
"""

import re
import shutil
import subprocess
import textwrap

import pytest

from tests.workspace import REPOSITORY, SCRIPTS

_MARKED = re.compile(r"([A-Za-z ])\|(.*)")
_NAMED = re.compile(r"\b(?:by_)([A-Z]|person)")


def _rows(marked):
    lines = textwrap.dedent(re.sub(r"(?m)^( *) \|", r"\1_|", marked)).strip("\n").split("\n")
    found = ((_MARKED.fullmatch(re.sub(r"^_\|", " |", line)), line) for line in lines)
    return [match.groups() if match else (None, line) for match, line in found]


def plain(marked):
    return "".join(code + "\n" for _, code in _rows(marked))


def function(owner, name):
    """A block whose lines name their writer, for `check_names`."""
    return (
        f"def {name}(order, by_{owner}):\n"
        f"    {name}_total = sum_of_{name}(order.items, by_{owner})\n"
        f"    audit_log.append(({name}_total, by_{owner}))\n"
        f"    return finish_{name}({name}_total, by_{owner})\n\n\n"
    )


class Scene:
    def __init__(self, workspace):
        self.workspace, self.project, self.git = workspace, workspace.project, workspace.git
        self.read, self.commit = workspace.read, workspace.commit

    def person(self, marked, path="a.py"):
        self.workspace.write(path, plain(marked))

    def agent(self, name, marked, path="a.py"):
        self.workspace.agent(name, {path: plain(marked)})

    def swap(self, name, old, new, path="a.py"):
        """Replace some text, as the activity `name`, or as a person if that is None."""
        assert old in self.read(path)
        self.put(name, {path: self.read(path).replace(old, new, 1)})

    def put(self, name, texts):
        if name is not None:
            self.workspace.agent(name, texts)
            return
        for path, text in texts.items():
            self.workspace.write(path, text)

    def format(self, name, path, *command):
        """Pass a file through a real formatter."""
        before = self.read(path)
        done = subprocess.run(command, input=before.encode(), capture_output=True, check=True)
        assert done.stdout.decode() != before
        self.put(name, {path: done.stdout.decode()})

    def ruff(self, name, path="a.py", *options):
        self.format(name, path, SCRIPTS / "ruff", *(options or ["format"]), "--isolated", "-")

    def prettier(self, name, path, *options):
        program = shutil.which("prettier", path=REPOSITORY / "vscode-client/node_modules/.bin")
        if program is None:
            pytest.skip("prettier comes with the client's packages: run `make vsix` once")
        self.format(name, path, program, "--no-config", "--stdin-filepath", path, *options)

    def letters(self, path="a.py", text=None):
        blame = self.project.blame(path, text)
        names = {key: activity.summary for key, activity in blame.activities.items()} | {None: " "}
        return [
            names[line.activity].lower() if line.match == "modified" else names[line.activity]
            for line in blame.lines
        ]

    def check(self, marked, path="a.py"):
        """With this text in an unsaved buffer, its lines have the marked owners."""
        rows, letters = _rows(marked), self.letters(path, plain(marked))
        judged = [(row, letter) for row, letter in zip(rows, letters, strict=True) if row[0]]
        assert [f"{letter}|{row[1]}" for row, letter in judged] == [
            "|".join(row) for row, _ in judged
        ]

    def check_names(self, *paths):
        """Each saved line that says `by_X` belongs to X, and each `by_person` to nobody."""
        for path in paths or ["a.py"]:
            lines = zip(self.read(path).splitlines(), self.letters(path), strict=True)
            named = [(found[1], got, line) for line, got in lines if (found := _NAMED.search(line))]
            assert named
            assert [f"{got}|{line}" for _, got, line in named] == [
                f"{' ' if name == 'person' else name}|{line}" for name, _, line in named
            ]
