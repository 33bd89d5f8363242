"""Small changes, of which some are formatting and some change what the code means."""

import pytest

from tests.lineage.shop import (
    committed,
    owners,
)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.ts", "const s = `${first}${last}`;", "const s = `${first} ${last}`;"),
        ("a.ts", "const s = `${n} px`;", "const s = `${n}px`;"),
        ("a.ts", "const parts = s.split(/, /);", "const parts = s.split(/,/);"),
        ("a.ts", "const r = /foo/;", "const r = /(foo)/;"),
        ("a.ts", "if (!err instanceof Error) {", "if (!(err instanceof Error)) {"),
        ("a.ts", "const f = () => {a: 1};", "const f = () => ({a: 1});"),
        ("a.ts", "const v = cb?.x;", "const v = cb?.(x);"),
        ("a.css", ".btn .active {", ".btn.active {"),
        ("a.css", "a :hover {", "a:hover {"),
        ("a.go", 'Name string `json: "name"`', 'Name string `json:"name"`'),
        ("a.yml", "run: rm -rf build /tmp", "run: rm -rf build/tmp"),
        ("a.yml", "key:value", "key: value"),
        ("Makefile", "\trm -rf dist /*", "\trm -rf dist/*"),
        ("Dockerfile", "COPY ./app", "COPY . /app"),
        ("Dockerfile", "RUN echo '$HOME'", 'RUN echo "$HOME"'),
        ("a.md", "See [docs] (docs.md)", "See [docs](docs.md)"),
    ],
)
def test_not_formatting(scene, path, old, new):
    scene.put("A", {path: f"first_line_here\n{old}\nlast_line_here\n"})
    scene.swap("B", old, new, path)
    assert owners(scene, path) == "ABA"


def test_an_agent_appends_to_a_persons_object(scene):
    committed(scene, "const o = {\n  host: 'x',\n  port: 80\n}\n", "a.ts")
    scene.swap("A", "80", "80,\n  tls: true", "a.ts")
    assert owners(scene, "a.ts") == "___A_"


@pytest.mark.parametrize(("who", "expected"), [(None, "AAA_A"), ("B", "AAABA")])
def test_an_item_is_appended_to_a_list(scene, who, expected):
    scene.put("A", {"a.py": "APPS = [\n    'auth',\n    'billing'\n]\n"})
    scene.swap(who, "'billing'", "'billing',\n    'search'")
    assert owners(scene) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "a.ts",
            "const allowed = user.isAdministrator && user.hasVerifiedEmail\n"
            "  || user.isOwnerOfTheOrganisation\n  || user.isSupportStaffMember\n",
        ),
        ("a.md", "Name | Value\n--- | ---\ntimeout | 30\n"),
    ],
    ids=["leading operators", "a table without outer bars"],
)
def test_prettier(scene, path, text):
    scene.put("A", {path: text})
    scene.prettier("F", path)
    assert set(owners(scene, path)) == {"A"}


def test_a_long_line_that_changes_only_at_its_end_is_the_same_line(scene):
    scene.put("A", {"a.py": f"top()\nSIZES = {list(range(200))}\nend()\n"})
    scene.swap(None, "199]", "199, 200]")
    assert owners(scene) == "AaA"
