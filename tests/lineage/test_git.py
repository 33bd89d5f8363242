"""Real git. Nothing here is recorded but the agents' edits."""

import itertools

import pytest

from linewhy import Activity, Edit, Project
from tests.lineage.scene import Scene, function
from tests.workspace import Workspace

TOP, MIDDLE, BOTTOM = (function("person", name) for name in ("top", "middle", "bottom"))
LIMIT = "LIMIT = by_person(1)\n\n\n"


@pytest.fixture
def repo(scene):
    """On main. Branch `one` has A's and C's work, and `two` has B's."""
    scene.put(None, {"a.py": TOP + LIMIT + MIDDLE + BOTTOM})
    scene.commit()
    for branch, name, before in (("one", "A", TOP), ("two", "B", BOTTOM), ("one", "C", MIDDLE)):
        scene.git("branch", branch, "main", check=False)
        scene.git("checkout", "-q", branch)
        scene.swap(name, before, function(name, name.lower()) + before)
        scene.commit(f"Add {name}")
    scene.git("checkout", "-q", "main")
    return scene


@pytest.mark.parametrize(
    ("commands", "present"),
    [
        ("checkout one; checkout two; checkout one", "AC"),
        ("checkout two; checkout one; checkout two", "B"),
        ("checkout one; commit --amend -m Again", "AC"),
        ("checkout one; rebase two", "ABC"),
        ("checkout two; rebase one", "ABC"),
        ("merge --squash one; commit -m All; merge --squash two; commit -m All", "ABC"),
        ("cherry-pick one", "C"),
        ("cherry-pick one two", "BC"),
        ("checkout one; reset --hard HEAD~", "A"),
        ("checkout one; reset --soft main; stash; merge two; stash pop", "ABC"),
        ("checkout one; revert --no-edit HEAD~", "C"),
        ("checkout one; revert --no-edit HEAD; revert --no-edit HEAD", "AC"),
        ("merge one; merge --no-edit two", "ABC"),
        ("checkout two; merge --no-edit one", "ABC"),
    ],
)
def test_owners_follow_the_content(repo, commands, present):
    for command in commands.split("; "):
        repo.git(*command.split())
    repo.check_names()
    assert set(repo.letters()) == {" ", *present}
    repo.swap(None, LIMIT, LIMIT + "typed = by_person\n")
    repo.check_names()
    repo.swap("D", LIMIT, LIMIT + "later = by_D\n")
    repo.check_names()


def test_rebase_with_fixups(repo, monkeypatch):
    repo.git("checkout", "one")
    repo.swap("D", "    audit_log.append((a_total, by_A))", "    audit(a_total, by_D)")
    repo.git("commit", "-a", "--fixup", "HEAD~")
    monkeypatch.setenv("GIT_SEQUENCE_EDITOR", "true")
    repo.git("rebase", "-i", "--autosquash", "two")
    repo.check_names()
    assert set(repo.letters()) == set(" ABCD")


@pytest.mark.parametrize("keep", ["both", "one", "two"])
def test_a_merge_with_conflicts(repo, keep):
    lines = {"one": "LIMIT = by_D(2)\n", "two": "LIMIT = by_E(3)\n"}
    for branch, name in (("one", "D"), ("two", "E")):
        repo.git("checkout", branch)
        repo.swap(name, "LIMIT = by_person(1)\n", lines[branch])
        repo.commit()
    repo.git("merge", "one", check=False)
    rows = repo.read("a.py").splitlines(True)
    marks = [row for row in rows if row.startswith(("<<<<", "====", ">>>>"))]
    assert [repo.letters()[rows.index(mark)] for mark in marks] == [" "] * 3
    repo.check_names()
    dropped = [*marks, *(line for branch, line in lines.items() if keep not in ("both", branch))]
    repo.put(None, {"a.py": "".join(row for row in rows if row not in dropped)})
    repo.check_names()


def test_short_values_on_two_branches(scene):
    scene.person("a = 1\nb = 2\nc = 3\nd = 4\ne = 5")
    scene.commit()
    for name, old, new in (("A", "a = 1", "a = 7"), ("B", "e = 5", "e = 8")):
        scene.git("checkout", "-b", name, "main")
        scene.swap(name, old, new)
        scene.commit()
    scene.git("merge", "--no-edit", "A")
    assert "".join(scene.letters()) == "A   B"


def test_a_worktree_shares_the_store(repo, tmp_path):
    repo.git("worktree", "add", tmp_path / "second", "two")
    second = Scene(Workspace(tmp_path / "second"))
    second.check_names()
    second.swap("D", LIMIT, LIMIT + "there = by_D\n")
    second.commit()
    second.project.close()
    repo.git("merge", "two")
    repo.check_names()
    assert "D" in repo.letters()


def test_the_order_of_arrival_does_not_matter(tmp_path):
    pay, tax = function("A", "pay"), function("B", "tax")
    changed = pay.replace("audit_log.append((pay_total, by_A))", "audit(pay_total, by_C)")
    patch = "@@ -1,2 +1,3 @@\n+import by_D\n" + "".join(" " + r for r in TOP.splitlines(True)[:2])
    steps = {
        "A": [Edit("a.py", TOP, TOP + pay)],
        "B": [Edit("a.py", TOP + pay, TOP + pay + tax)],
        "C": [Edit("a.py", TOP + pay + tax, TOP + changed), Edit("b.py", None, tax)],
        "D": [Edit("a.py", patch=patch)],
    }
    entries = [Activity(id=n, summary=n, time=ord(n), edits=edits) for n, edits in steps.items()]
    texts = {"a.py": "import by_D\n" + TOP + changed, "b.py": tax}
    for number, order in enumerate(itertools.permutations(entries)):
        (tmp_path / str(number)).mkdir()
        with Project(tmp_path / str(number)) as project:
            for entry in order:
                project.record(entry)
                answers = [project.blame(path, text).lines for path, text in texts.items()]
        owners = ["".join(line.activity or " " for line in lines) for lines in answers]
        assert [row[:11] for row in owners] == ["D      AACA", "BBBBBB"]


@pytest.mark.parametrize("arrival", list(itertools.permutations(range(3))))
def test_a_chain_of_edits_with_one_timestamp(scene, arrival):
    """Their ids run against the order that their texts show."""
    texts = [TOP, TOP + function("A", "a")]
    texts.append(texts[1] + function("B", "b"))
    texts.append(texts[2] + function("C", "c"))
    for n in arrival:
        edits = [Edit("a.py", texts[n], texts[n + 1])]
        scene.project.record(Activity(id="zyx"[n], summary="ABC"[n], time=5, edits=edits))
    scene.put(None, {"a.py": texts[3]})
    scene.check_names()
    scene.swap(None, TOP, TOP + "typed = by_person\n")
    scene.check_names()


def test_many_branches_are_merged_with_no_edit_in_between(scene):
    names = "ABCDEFGHIJKL"
    base = [function("person", f"step_{number}") for number in range(len(names) + 1)]
    scene.put(None, {"a.py": "".join(base)})
    scene.commit()
    for number, name in enumerate(names, 1):
        scene.git("checkout", "-qb", name, "main")
        parts = [*base[:number], function(name, name.lower() * 4), *base[number:]]
        scene.put(name, {"a.py": "".join(parts)})
        scene.commit()
    scene.git("checkout", "-q", "main")
    for name in names:
        scene.git("merge", "-q", "--no-edit", name)
    scene.check_names()
