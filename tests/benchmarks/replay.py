"""Score line attribution on a real git history, with git blame as the oracle.

    python -m tests.benchmarks.replay REPO... [--seeds 1 2] [--patches] [--misses 20]

A seeded share of the last commits on a repository's first-parent line play the agent: their edits
go to `linewhy record`. The others play a person and are never recorded. The final tree is laid in
a repository with no history, so that git cannot help, and `linewhy blame` is asked about every
non-blank line of the files that changed.

Three blames vote (plain, -w, -w -M -C). An answer is right when any of them agrees with it.
    precision  right answers among the lines given to an activity
    recall     right answers among the lines that all three give to an agent commit
A `modified` match says that someone else changed the line last, so it counts as no claim.

Wrong lines are counted by kind. In the first three, git's answer is not the only right one.
    rewrapped or moved  the commit that git names took out the same text
    repeated            the file has other lines that are equal to it
    restored            the commit that linewhy names wrote the same text, earlier
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from rapidfuzz.distance import Indel

from tests.workspace import Workspace, entry

SOURCE = {".py", ".ts", ".tsx", ".js", ".rs", ".go", ".java", ".c", ".h", ".md", ".rst"}
BLAMES = ([], ["-w"], ["-w", "-M", "-C"])
LARGEST_FILE = 300_000
KINDS = ("rewrapped or moved", "repeated", "restored", "other")


class History:
    """The last commits of a repository, the files that they leave, and git's blame of those."""

    def __init__(self, repository, count):
        self.repository, self._changed = repository, {}
        commits = self.git("rev-list", "--first-parent", f"-{count + 1}", "HEAD").decode().split()
        self.edits = {commit: list(self._edits_of(commit)) for commit in reversed(commits[:-1])}
        texts = {}
        for edits in self.edits.values():
            for edit in edits:
                texts.pop(edit["oldPath"], None)
                texts[edit["path"]] = edit["after"]
        at_head = set(self.git("ls-tree", "-r", "-z", "--name-only", "HEAD").decode().split("\0"))
        self.files = {
            path: text
            for path, text in texts.items()
            if text and path in at_head and self.git("show", f"HEAD:{path}") == text.encode()
        }
        self.votes = {
            path: list(zip(*(self._blame(path, flags) for flags in BLAMES), strict=True))
            for path in self.files
        }

    def git(self, *arguments):
        command = ["git", "-C", self.repository, *arguments]
        return subprocess.run(command, check=True, capture_output=True).stdout

    def changed_text(self, commit, side):
        """The letters and digits of the lines that only one side of a commit has."""
        if (commit, side) not in self._changed:
            text = ""
            for edit in self.edits.get(commit, ()):
                own, other = edit[side], edit["after" if side == "before" else "before"]
                rows = (own or "").split("\n"), (other or "").split("\n")
                gone = (op.src_pos for op in Indel.editops(*rows) if op.tag == "delete")
                text += _bare("".join(rows[0][n] for n in gone))
            self._changed[commit, side] = text
        return self._changed[commit, side]

    def as_patch(self, commit, edit):
        """The edit with git's three lines of context, and neither whole text."""
        if None in (edit["before"], edit["after"]) or edit["before"] == edit["after"]:
            sign, text = ("+", edit["after"]) if edit["before"] is None else ("-", edit["before"])
            if not text or edit["before"] == edit["after"]:
                return edit | {"before": "", "after": ""}
            rows = [sign + row for row in text.removesuffix("\n").split("\n")]
            counts = f"-0,0 +1,{len(rows)}" if sign == "+" else f"-1,{len(rows)} +0,0"
            patch = "\n".join([f"@@ {counts} @@", *rows])
        else:
            sides = f"{commit}^:{edit['oldPath'] or edit['path']}", f"{commit}:{edit['path']}"
            patch = self.git("diff", "--no-ext-diff", "--no-color", "--text", *sides).decode()
        return {"path": edit["path"], "oldPath": edit["oldPath"], "patch": patch}

    def _edits_of(self, commit):
        raw = self.git("diff-tree", "-r", "-M", "-z", "--no-abbrev", f"{commit}^", commit)
        fields = iter(raw.decode().split("\0")[:-1])
        for header in fields:
            _, mode, old_blob, new_blob, status = header.split()
            old_path = next(fields)
            path = next(fields) if status.startswith("R") else old_path
            if Path(path).suffix not in SOURCE or mode in ("120000", "160000"):
                continue
            before, after = self._text(old_blob), self._text(new_blob)
            if (before is None) == (status == "A") and (after is None) == (status == "D"):
                renamed = None if path == old_path else old_path
                yield {"path": path, "before": before, "after": after, "oldPath": renamed}

    def _text(self, blob):
        """None for a missing, huge or non-UTF-8 file."""
        if not blob.strip("0"):
            return None
        data = self.git("cat-file", "blob", blob)
        try:
            return data.decode() if len(data) <= LARGEST_FILE else None
        except UnicodeDecodeError:
            return None

    def _blame(self, path, flags):
        rows = self.git("blame", "--first-parent", "--root", "-lsn", *flags, "HEAD", "--", path)
        return [row[:40].decode() for row in rows.split(b"\n")[:-1]]


def agent_commits(history, seed, share=0.5):
    coin = random.Random(seed)
    return [commit for commit in history.edits if coin.random() < share]


def ask_linewhy(history, agent, patches, folder):
    """For each file, the commit that linewhy credits with each line."""
    workspace = Workspace.create(folder)
    for path, text in history.files.items():
        workspace.write(path, text)
    feed = ""
    for commit in agent:
        edits = [history.as_patch(commit, e) if patches else e for e in history.edits[commit]]
        feed += json.dumps(entry(commit, edits=edits)) + "\n"
    recorded = workspace.cli("record", feed=feed)
    blamed = workspace.cli("blame", "--json", "--", *history.files)
    assert not recorded.returncode and not blamed.returncode, recorded.stderr + blamed.stderr
    return {
        report["path"]: [
            report["activities"][line["activity"]]["summary"]
            if line["activity"] and line["match"] != "modified"
            else None
            for line in report["lines"]
        ]
        for report in map(json.loads, blamed.stdout.split("\n")[:-1])
    }


def score(history, agent, answers):
    """Counts, and each wrong line as its path, number, our answer and the accepted ones."""
    counts, wrong, agent = Counter(), [], set(agent)
    for path, text in history.files.items():
        rows = text.removesuffix("\n").split("\n")
        same_text = Counter(map(str.strip, rows))
        judged = zip(rows, history.votes[path], answers[path], strict=True)
        for number, (row, vote, answer) in enumerate(judged, 1):
            if not row.strip():
                continue
            accepted = {commit if commit in agent else None for commit in vote}
            counts["lines"] += 1
            counts["claimed"] += answer is not None
            counts["right"] += answer is not None and answer in accepted
            counts["owed"] += None not in accepted
            counts["found"] += None not in accepted and answer in accepted
            if answer not in accepted:
                wrong.append((path, number, answer, accepted))
                counts["wrong"] += 1
                counts[_kind(history, row, vote[0], answer, same_text[row.strip()] > 1)] += 1
    return counts, wrong


def _kind(history, row, blamed, answer, is_repeated):
    """Why git and linewhy may differ on a line, judged from the commits alone."""
    if len(text := _bare(row)) >= 4 and text in history.changed_text(blamed, "before"):
        return "rewrapped or moved"
    if is_repeated:
        return "repeated"
    if answer and text and text in history.changed_text(answer, "after"):
        return "restored"
    return "other"


def _bare(text):
    return re.sub(r"[\W_]+", "", text)


def summary(name, counts):
    precision = 100 * counts["right"] / max(counts["claimed"], 1)
    recall = 100 * counts["found"] / max(counts["owed"], 1)
    return (
        f"{name:<28} precision {precision:6.2f}%  recall {recall:6.2f}%  "
        f"agent lines {counts['owed']:>6}  wrong {counts['wrong']}: "
        + ", ".join(f"{counts[kind]} {kind}" for kind in KINDS)
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("repositories", type=Path, nargs="+", metavar="REPO")
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--patches", action="store_true", help="record patches, not whole texts")
    parser.add_argument("--misses", type=int, default=0, help="print this many wrong lines")
    options = parser.parse_args()
    pooled = Counter()
    for repository in options.repositories:
        history = History(repository, options.commits)
        for seed in options.seeds:
            agent = agent_commits(history, seed)
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                answers = ask_linewhy(history, agent, options.patches, folder)
            counts, wrong = score(history, agent, answers)
            for path, number, answer, accepted in wrong[: options.misses]:
                truth = "|".join(sorted((commit or "nobody")[:8] for commit in accepted))
                print(f"  {path}:{number} said {(answer or 'nobody')[:8]}, is {truth}")
            print(summary(f"{repository.resolve().name}, seed {seed}", counts), flush=True)
            pooled += counts
    print(summary("pooled", pooled))


if __name__ == "__main__":
    main()
