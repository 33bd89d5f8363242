"""Short, realistic code in which unrelated lines look alike.

In an expected string, `.` is nobody and lower case is `modified`.
"""

# A source is easier to read on one line.
# ruff: noqa: E501

import pytest

from linewhy import Activity, Edit

F = "def load_user(user_id):\n    row = db.fetch_one(USERS, user_id)\n    return User.from_row(row)\n"
G = "def send_mail(address, body):\n    message = build_message(address, body)\n    smtp.deliver(message)\n"
H = "def parse_config(path):\n    text = path.read_text()\n    return tomllib.loads(text)\n"
K = "def clear_cache(prefix):\n    for key in cache.scan(prefix):\n        cache.delete(key)\n"
PACKAGE = '{\n  "name": "%s",\n  "version": "1.0.0",\n  "private": true,\n  "license": "MIT"\n}\n'
GUARD = "\tif err != nil {\n\t\treturn err\n\t}\n"


def owners(scene, path="a.py"):
    return "".join(scene.letters(path)).replace(" ", ".")


def record(scene, name, *edits):
    scene.project.record(Activity(type="code_generation", summary=name, edits=list(edits)))


def rename(scene, name, old, new):
    text = scene.read(old)
    scene.put(None, {old: None, new: text})
    if name:
        record(scene, name, Edit(new, text, text, old))


def go(*names):
    return "".join(
        f"func {n}() error {{\n\terr := do{n}()\n{GUARD}\treturn nil\n}}\n" for n in names
    )


def jobs(*names):
    job = "{0}:\n  runs-on: ubuntu-latest\n  steps:\n  - uses: actions/checkout@v4\n  - run: make {0}\n"
    return "".join(map(job.format, names))


@pytest.mark.parametrize("how", ["other branch", "stash", "deleted", "renamed"])
def test_a_persons_older_sibling_file(scene, how):
    scene.put(None, {"web/package.json": PACKAGE % "web"})
    scene.commit()
    scene.git("checkout", "-qb", "feature")
    scene.put("A", {"api/package.json": PACKAGE % "api"})
    if how == "other branch":
        scene.commit()
        scene.git("checkout", "-q", "main")
    elif how == "stash":
        scene.git("stash", "-u")
    elif how == "deleted":
        scene.put(None, {"api/package.json": None})
    else:
        rename(scene, None, "api/package.json", "srv/package.json")
    assert owners(scene, "web/package.json") == "......"


def test_an_agents_duplicate_is_deleted_by_the_person(scene):
    scene.put(None, {"a.py": H + "\n" + F})
    scene.commit()
    scene.put("A", {"b.py": G + "\n" + F})
    scene.put(None, {"b.py": G})
    assert owners(scene) == "......."


@pytest.mark.parametrize("who", [None, "B"])
def test_a_copy_whose_originals_file_is_renamed(scene, who):
    scene.put("A", {"a.py": F + "\n" + G + "\n" + H})
    scene.put(None, {"b.py": K + "\n" + F})
    for old, new in (("a.py", "c.py"), ("c.py", "店/d e.py")):
        rename(scene, who, old, new)
        assert owners(scene, new) == "A" * 11
        assert owners(scene, "b.py") == "......."


def test_a_copy_of_a_whole_file_whose_folder_is_renamed(scene):
    scene.put("A", {"src/a.py": F + G})
    scene.put(None, {"src/copy.py": F + G})
    scene.commit()
    scene.git("mv", "src", "lib")
    assert owners(scene, "lib/a.py") == "AAAAAA"
    assert owners(scene, "lib/copy.py") == "......"


def test_a_file_with_the_same_lines_of_its_own_does_not_hide_a_rename(scene):
    scene.put("A", {"a.py": F + G})
    scene.put("B", {"vendor/a.py": F + G})
    rename(scene, None, "a.py", "b.py")
    assert owners(scene, "b.py") == "AAAAAA"


def test_a_copy_whose_original_an_agent_then_edits(scene):
    scene.put("A", {"a.py": F + "\n" + G})
    scene.put(None, {"b.py": H + "\n" + F})
    scene.put("B", {"a.py": F.replace("user_id", "uid") + "\n" + G})
    assert owners(scene, "b.py") == "......."


@pytest.mark.parametrize("who", [None, "B"])
def test_two_ci_jobs_change_places(scene, who):
    scene.put(None, {"ci.yml": jobs("lint")})
    scene.put("A", {"ci.yml": jobs("lint", "test")})
    scene.put(who, {"ci.yml": jobs("test", "lint")})
    assert owners(scene, "ci.yml") == "AAAAA....."


def test_two_go_functions_change_places(scene):
    scene.put(None, {"a.go": go("Open")})
    scene.put("A", {"a.go": go("Open", "Close")})
    scene.put(None, {"a.go": go("Close", "Open")})
    assert owners(scene, "a.go") == "AAAAAAA......."


def test_the_agents_function_goes_and_the_person_adds_one(scene):
    scene.put(None, {"a.go": go("Open")})
    scene.put("A", {"a.go": go("Close", "Open")})
    scene.put(None, {"a.go": go("Open", "Flush")})
    assert owners(scene, "a.go") == "." * 14


EARLY = "def f():\n    x = g(1)\n    if x:\n        return None\n    h(x)\n    return None\nz = 1\n"
PLAIN = "def f():\n    x = g()\n    return None\n"


def test_a_persons_early_return(scene):
    scene.put("A", {"a.py": PLAIN})
    scene.put(None, {"a.py": EARLY})
    assert owners(scene) == "Aa...A."


def test_an_agents_early_return(scene):
    scene.put(None, {"a.py": PLAIN})
    scene.put("A", {"a.py": EARLY})
    assert owners(scene) == ".AAAA.A"


def test_an_agent_swaps_two_settings(scene):
    text = "dev:\n  log_level: %s\n  port: 1\nprod:\n  log_level: %s\n  port: 2\n"
    scene.put("A", {"a.yml": text % ("warning", "verbose")})
    scene.put("B", {"a.yml": text % ("verbose", "warning")})
    assert owners(scene, "a.yml") == "ABAABA"


def test_an_agent_inverts_a_result(scene):
    text = "def f(x):\n    if x.ok:\n        return %s\n    log(x)\n    return %s\n"
    scene.put("A", {"a.py": text % ("True", "False")})
    scene.put("B", {"a.py": text % ("False", "True")})
    assert owners(scene) == "AABAB"


def test_one_import_goes_here_and_another_activity_adds_it_there(scene):
    scene.put(None, {"a.py": F, "b.py": G})
    scene.put("A", {"a.py": "import logging\n" + F})
    scene.put("B", {"a.py": F})
    scene.put("C", {"b.py": "import logging\n" + G + H})
    assert owners(scene, "b.py") == "C...CCC"


def test_a_rename_on_one_branch_and_an_edit_on_the_other(scene):
    scene.put("A", {"a.py": F + G})
    scene.commit()
    scene.git("checkout", "-qb", "feature")
    scene.git("mv", "a.py", "b.py")
    scene.put("B", {"b.py": "import db\n" + F + G})
    scene.commit()
    scene.git("checkout", "-q", "main")
    scene.put("C", {"a.py": F + G + K})
    scene.commit()
    scene.git("merge", "--no-edit", "feature")
    assert owners(scene, "b.py") == "BAAAAAACCC"


def test_a_move_on_one_branch_and_an_edit_on_the_other(scene):
    scene.put("A", {"a.py": F + G})
    scene.commit()
    scene.git("checkout", "-qb", "feature")
    scene.put(None, {"a.py": F, "b.py": G})
    scene.put("B", {"b.py": G + H})
    scene.commit()
    scene.git("checkout", "-q", "main")
    scene.put("C", {"a.py": F + G + K})
    scene.commit()
    scene.git("checkout", "-q", "feature")
    assert owners(scene, "b.py") == "AAABBB"


def test_a_small_file_is_edited_and_formatted(scene):
    call = "    return call(first_argument_name, second_argument_name, third_argument_name, fourth_argument_name, x%s)\n"
    scene.put("A", {"a.py": "def f(a,b):\n    x = {'a':1,'b':2}\n" + call % ""})
    scene.put(None, {"a.py": "def f(a,b):\n    x = {'a':1,'b':2}\n" + call % ", y"})
    scene.ruff(None)
    assert owners(scene)[:2] == "AA"


def test_a_person_adds_an_argument_and_ruff_wraps_the_call(scene):
    call = "def f():\n    return call(first_argument_name, second_argument_name, third_argument_name%s)\n"
    scene.put("A", {"a.py": F + "\n\n" + call % ""})
    scene.put(None, {"a.py": F + "\n\n" + call % ", timeout=thirty_seconds"})
    scene.ruff(None)
    assert owners(scene)[6:10].upper() == "AAAA"


def test_a_closing_brace_after_prettier(scene):
    scene.put("A", {"a.ts": "function f(x){\nreturn x*2\n}\n"})
    scene.put(None, {"a.ts": scene.read("a.ts") + "function h(y){\nreturn y+1\n}\n"})
    scene.prettier(None, "a.ts")
    assert owners(scene, "a.ts") == "AAA..."


def test_a_patch_with_no_context_claims_a_far_line(scene):
    record(scene, "A", Edit("a.py", patch="@@ -3,0 +4 @@\n+    return None\n"))
    scene.put(None, {"a.py": (F + G + H + K) * 20 + "    return None\n"})
    assert owners(scene)[-1] == "."


def deleted(scene, path):
    entries = scene.project.why_file(path).to_json()["activities"]
    return [row["text"] for entry in entries for row in entry["deleted"]]


def test_a_block_replaced_by_an_unrelated_one_of_equal_length(scene):
    scene.put("A", {"a.py": F + G})
    scene.put("B", {"a.py": F + H})
    assert deleted(scene, "a.py") == G.splitlines()


@pytest.mark.parametrize("who", [None, "C"])
def test_deleted_lines_after_a_rename(scene, who):
    scene.put("A", {"a.py": F + G + H})
    scene.put("B", {"a.py": F + H})
    rename(scene, who, "a.py", "b.py")
    assert deleted(scene, "b.py") == G.splitlines()


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.md", "設定ファイルを読み込みます。", "ログファイルを削除します。"),
        ("a.md", "https://example.com/a", "https://docs.test/project/rich"),
        ("a.py", "# TODO: add caching", "# TODO: translate the manual"),
    ],
)
def test_an_unrelated_line(scene, path, old, new):
    scene.put("A", {path: f"top\n{old}\nend\n"})
    scene.put(None, {path: f"top\n{new}\nend\n"})
    assert owners(scene, path) == "A.A"


def test_a_space_in_a_shell_command_is_not_formatting(scene):
    scene.put("A", {"a.sh": "top\nrm -rf build/ tmp\nend\n"})
    scene.put("B", {"a.sh": "top\nrm -rf build/tmp\nend\n"})
    assert owners(scene, "a.sh") == "ABA"


@pytest.mark.parametrize(("who", "expected"), [(None, "AA.A"), ("B", "AABA")])
def test_a_json_entry_that_only_gains_a_comma(scene, who, expected):
    scene.put("A", {"a.json": '{\n  "port": 80\n}\n'})
    scene.put(who, {"a.json": '{\n  "port": 80,\n  "host": "a"\n}\n'})
    assert owners(scene, "a.json") == expected
