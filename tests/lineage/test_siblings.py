"""Blocks that are mostly alike, in one file, in two files, or on two branches."""

import pytest

from tests.lineage.shop import (
    GAP,
    HOME,
    ORDERS,
    PAY,
    SERVICES,
    SETTINGS,
    TOP_UP,
    USERS,
    committed,
    history,
    owners,
)


def test_an_equal_line_is_later_changed_in_another_file(scene):
    scene.put("A", {"a.py": PAY})
    scene.put("B", {"b.py": TOP_UP})
    scene.swap("C", "timeout=5", "timeout=9", "b.py")
    assert owners(scene) == "AAAAA"


def test_an_equal_line_was_just_changed_in_another_file(scene):
    scene.put("A", {"b.py": PAY})
    scene.swap("B", "timeout=5", "timeout=30", "b.py")
    scene.put("C", {"a.py": TOP_UP})
    assert owners(scene) == "CCC"


def test_two_packages_are_bumped(scene):
    committed(scene, 'name = "a"\nrequires-python = ">=3.9"\n', "a.toml")
    committed(scene, 'name = "b"\nrequires-python = ">=3.10"\n', "b.toml")
    scene.swap("A", "3.9", "3.10", "a.toml")
    scene.swap("B", "3.10", "3.11", "b.toml")
    assert owners(scene, "a.toml") == "_A"


def test_an_agent_edits_a_persons_copy(scene):
    scene.put("A", {"a.py": PAY})
    scene.put(None, {"b.py": PAY})
    scene.swap("B", "timeout=5", "timeout=9", "b.py")
    assert owners(scene) == "AAAAA"


def test_history_after_a_rename_by_hand(scene):
    scene.put("A", {"a.py": PAY})
    scene.commit()
    scene.git("mv", "a.py", "b.py")
    scene.swap("B", "timeout=5", "timeout=9", "b.py")
    assert history(scene, "b.py", 3) == [("A", "wrote")]


def test_a_person_adds_a_test_and_runs_ruff(scene):
    scene.put("A", {"a.py": USERS})
    scene.put(None, {"a.py": USERS + GAP + ORDERS})
    scene.ruff(None)
    assert owners(scene) == "AAAA____"


def test_a_person_adds_a_test_above_and_runs_prettier(scene):
    test = (
        "test('{0}', async () => {{\n  const res = await get('/{0}')\n"
        "  expect(res.status).toBe(200)\n  expect(res.body).toBeDefined()\n}})\n"
    ).format
    scene.put("A", {"a.ts": test("users")})
    scene.put(None, {"a.ts": test("orders") + "\n" + test("users")})
    scene.prettier(None, "a.ts")
    assert owners(scene, "a.ts") == "_____AAAAA"


@pytest.mark.parametrize(
    ("old", "new", "expected"), [("'/users'", "'/v2/users'", "AaAA"), ("200", "201", "AAaA")]
)
def test_a_person_changes_a_test_and_adds_one(scene, old, new, expected):
    scene.put("A", {"a.py": USERS})
    scene.put(None, {"a.py": USERS.replace(old, new) + GAP + ORDERS})
    assert owners(scene) == expected + "____"


def test_an_agent_changes_a_test_and_adds_one(scene):
    committed(scene, USERS)
    scene.put("A", {"a.py": USERS.replace("'/users'", "'/v2/users'") + GAP + ORDERS})
    assert owners(scene) == "_A__AAAA"


def test_a_person_deletes_a_test_and_runs_ruff(scene):
    scene.put("A", {"a.py": USERS})
    scene.put("B", {"a.py": USERS + GAP + ORDERS})
    scene.put(None, {"a.py": USERS})
    scene.ruff(None)
    assert owners(scene) == "AAAA"


def test_a_persons_test_where_an_agents_was_deleted(scene):
    committed(scene, HOME)
    scene.put("A", {"a.py": HOME + GAP + USERS})
    scene.put("B", {"a.py": HOME})
    scene.swap("C", "/home", "/")
    scene.put(None, {"a.py": scene.read("a.py") + GAP + ORDERS})
    assert owners(scene) == "_C______"


def test_a_persons_file_is_like_one_on_another_branch(scene):
    migration = (
        "from django.db import migrations, models\n\n\nclass Migration(migrations.Migration):\n"
        "    dependencies = [('shop', '0001_initial')]\n    operations = [\n"
        "        migrations.AddField('order', '{}', models.{}()),\n    ]\n"
    ).format
    committed(scene, SETTINGS)
    scene.git("checkout", "-qb", "paid")
    scene.put("A", {"0002_paid.py": migration("paid", "BooleanField")})
    scene.commit()
    scene.git("checkout", "-q", "main")
    committed(scene, migration("note", "TextField"), "0002_note.py")
    assert owners(scene, "0002_note.py") == "______"


def test_a_copy_whose_original_gets_another_suffix(scene):
    scene.put("A", {"a.yml": SERVICES})
    committed(scene, SERVICES.replace("web", "www"), "staging.yml")
    scene.git("mv", "a.yml", "a.yaml")
    assert owners(scene, "staging.yml") == "_" * 13


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "import json", "import time"),
        ("a.py", "from os import path", "from re import compile"),
        ("a.ts", "export const a = 1;", "export const url = get();"),
    ],
)
def test_an_unrelated_line(scene, path, old, new):
    scene.put("A", {path: f"first_line_here\n{old}\nlast_line_here\n"})
    scene.swap(None, old, new, path)
    assert owners(scene, path) == "A_A"
