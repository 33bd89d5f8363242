"""Formatters and editors' settings, in a person's hands (None) or an agent's."""

# The sources are too wide on purpose.
# ruff: noqa: E501

import pytest

from tests.lineage.scene import function

by_anyone = pytest.mark.parametrize("who", [None, "F"])

PYTHON = [
    ("person", "def checkout( order,by_person ):\n"),
    ("A", "  total=compute_total(by_A.items,tax_rate=by_A.rate,currency='EUR',by_A_rounding='half-even',by_A_extra=1)\n"),
    ("person", "  note = { 'by_person':1 }\n"),
    ("B", "  send(\n      by_B,\n      'now'\n  )\n"),
    ("A", "  x='by_A'\n"),
    ("B", "  if (by_B.ready): by_B.go()\n"),
    ("A", "  assert by_A.first_condition_that_is_long and by_A.second_condition_that_is_long, 'by_A message'\n"),
    ("B", "  say(f'{by_B} one '\n    f'{by_B} two', by_B/4., br'by_B')\n"),
    ("person", "  return by_person.one + \\\n      by_person.two\n"),
]  # fmt: skip
TYPESCRIPT = [
    ("person", "import {by_person} from './x'\n"),
    ("A", "const options = {'by_A': 1, by_A_retries: 3, by_A_timeout: 30000, by_A_backoff: 'exponential', by_A_jitter: true}\n"),
    ("B", "const by_B_id = new Id<'by_B'>()\n"),
    ("B", "const next = by_B => by_B+1\n"),
    ("person", "function go(\n  by_person\n) { return by_person }\n"),
    ("A", "by_A.items.filter(by_A => by_A.ready).map(by_A => by_A.total).reduce((by_A, b) => by_A + b, 0).by_A()\n"),
    ("B", "type Kind = 'by_B_first_kind_of_thing' | 'by_B_second_kind_of_thing' | 'by_B_third_kind_of_thing_x'\n"),
    ("A", "const view = by_A.ready ? by_A.renderTheWholeThing(by_A.first) : by_A.renderNothingAtAll(by_A.second)\n"),
]  # fmt: skip


def write(scene, path, parts):
    """The person's parts first, then each agent's in its place."""
    for count, name in enumerate(["person", "A", "B"], 1):
        text = "".join(code for owner, code in parts if owner in ["person", "A", "B"][:count])
        scene.put(None if name == "person" else name, {path: text})


@by_anyone
def test_ruff_format(scene, who):
    write(scene, "a.py", PYTHON)
    scene.ruff(who)
    scene.check_names()
    assert "F" not in scene.letters()
    assert scene.project.why("a.py", 3).match == "reformatted"


@by_anyone
def test_ruff_at_one_width_and_then_another(scene, who):
    write(scene, "a.py", PYTHON)
    scene.ruff(who, "a.py", "format", "--line-length", "30")
    scene.swap("C", "def checkout", "by_C = 1\ndef checkout")
    joined = "format.skip-magic-trailing-comma=true"
    scene.ruff(who, "a.py", "format", "--line-length", "200", "--config", joined)
    scene.check_names()


def test_an_agent_that_edits_and_formats_owns_only_its_edit(scene):
    write(scene, "a.py", PYTHON)
    before = scene.read("a.py")
    scene.swap(None, "  x='by_A'\n", "  x='by_A'\n  by_C.check()\n")
    scene.ruff(None)
    after = scene.read("a.py")
    scene.put(None, {"a.py": before})
    scene.put("C", {"a.py": after})
    scene.check_names()


@by_anyone
@pytest.mark.parametrize("options", [[], ["--no-semi", "--single-quote", "--print-width", "40"]])
def test_prettier(scene, who, options):
    write(scene, "a.ts", TYPESCRIPT)
    scene.prettier(who, "a.ts", *options)
    scene.check_names("a.ts")
    assert "F" not in scene.letters("a.ts")


@by_anyone
def test_prettier_on_other_languages(scene, who):
    sources = {
        "a.json": ['{\n"by_person":1,\n', '"by_A":[1,2,3],\n', '"by_B":{"x":true},\n', '"z":0}\n'],
        "a.css": ["a{color:by_person}\n", "b{margin:0;top:by_A}\n", "i>b{content:'by_B'}\n", ""],
        "a.md": ["# by_person\n\n", "* one by_A\n* two by_A\n\n", "Say *it* by_B\n", ""],
    }
    for path, codes in sources.items():
        write(scene, path, list(zip(["person", "A", "B", "person"], codes, strict=True)))
        scene.prettier(who, path)
        scene.check_names(path)


RESPELLED = {
    "a.css": "a {\n  color: #FFAA00;\n  margin: 0.50em;\n  top: 1.0PX;\n}\na:hover,b{width:1E3px}\n[type=text]{top:0}\n",
    "a.ts": "const a = 1.50\nconst b = new Foo\nconst c = 1E+5\nif (a) {\n  go()\n}\nelse {\n  stop()\n}\n"
    "type Kind =\n  | Text\n  | null\n"
    "type Options = {\n  retry?: (state: StateOfTheRequest) => boolean | undefined | Promise<boolean | undefined>\n}\n",
    "a.js": "const api = {\n  get () {\n    return this.raw\n  },\n  set (raw) {\n    this.raw = raw\n  }\n}\n",
    "a.tsx": "const view = ready && <Some attribute='with a very long value here' another='with a long value'></Some>\n",
    "a.html": "<body>\n<input type='text' name=q>\n<br>\n</body>\n",
    "a.md": "| name | value |\n|-|:-:|\n| a | bbbbbbbbb |\n\n1) first item\n2) second item\n\n***\n",
    "a.py": "x = 1E+5 + 1_000.\ny = u'abc' + '\\xAB'\nclass A():\n  z = f'{a+b}'\n"
    "assert client.post('/set', data={'value': '42'}).data == b'the first value that was set here'\n"
    "assert (\n    client.post('/set_again', data={'value': '616'}).data\n    == b'the first value that was set here'\n)\n",
}  # fmt: skip


@by_anyone
@pytest.mark.parametrize("path", RESPELLED)
def test_what_formatters_respell(scene, who, path):
    scene.put("A", {path: RESPELLED[path]})
    (scene.ruff if path == "a.py" else scene.prettier)(who, path)
    rows = zip(scene.letters(path), scene.read(path).splitlines(), strict=True)
    assert [line for letter, line in rows if line and letter != "A"] == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "rate = 1.0", "rate = 1"),
        ("a.py", "label = 'v 1.'", "label = 'v 1.0'"),
        ("a.py", "label = '{a+b}'", "label = '{a + b}'"),
        ("a.ts", "const version = '1.10'", "const version = '1.1'"),
        ("a.ts", "// Since 1.10", "// Since 1.1"),
        ("a.ts", "const size = 100", "const size = 1"),
        ("a.ts", "const day = new Date().day", "const day = new Date.day"),
    ],
)
def test_a_change_that_only_looks_like_respelling(scene, path, old, new):
    scene.put("A", {path: f"top\n{old}\nend\n"})
    scene.swap("B", old, new, path)
    assert "".join(scene.letters(path)) == "ABA"


@by_anyone
def test_import_sorting(scene, who):
    scene.person("import sys\nfrom shop import pay\nuse(sys, pay)")
    scene.swap("A", "import sys\n", "import sys\nimport re\nfrom json import loads, dumps\n")
    scene.swap("B", "import pay\n", "import pay\nimport os\nimport httpx\n")
    scene.ruff(who, "a.py", "check", "--select", "I", "--fix")
    owners = dict(zip(scene.read("a.py").splitlines(), scene.letters(), strict=True))
    owners.pop("")
    assert owners == {
        "import os": "B",
        "import re": "A",
        "import sys": " ",
        "from json import dumps, loads": "A",
        "import httpx": "B",
        "from shop import pay": " ",
        "use(sys, pay)": " ",
    }


@by_anyone
def test_sorting_that_wraps_and_splits_imports(scene, who):
    names = ", ".join(f"by_A_name_{letter}" for letter in "hgfedcba")
    scene.person("import by_person")
    scene.swap("A", "\n", f"\nfrom shop import {names}\nimport by_A_two, by_A_one\n")
    scene.ruff(who, "a.py", "check", "--select", "I", "--fix")
    scene.check_names()


@by_anyone
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("    ", "\t"),
        lambda text: text.replace("\n", "  \n"),
        lambda text: "class Shop:\n" + "".join("    " + row for row in text.splitlines(True)),
    ],
    ids=["crlf", "cr", "bom", "no final newline", "tabs", "trailing space", "indented"],
)
def test_saving_another_way(scene, who, resave):
    write(scene, "a.py", [(name, function(name, name.lower())) for name in ("A", "person", "B")])
    scene.put(who, {"a.py": resave(scene.read("a.py"))})
    scene.check_names()


def test_an_indentation_fix_has_a_reason_but_no_owner(scene):
    scene.person("if ready:\n    go()\n    stop()")
    scene.swap("F", "    stop()", "stop()")
    story = scene.project.why("a.py", 3)
    assert story.owner is None
    assert (story.touch.activity.summary, story.touch.action) == ("F", "reformatted")
