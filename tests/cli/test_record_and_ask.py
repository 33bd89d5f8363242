"""`record`, `blame` and `why`, run as a user runs them."""

import json
import subprocess
import sys

import pytest

from tests.workspace import LINEWHY, entry

BEFORE, AFTER = "import os\nTIMEOUT = 5\n", "import os\nTIMEOUT = 30\n"
EDIT = {"path": "src/pay.py", "before": BEFORE, "after": AFTER}


def feed(*entries):
    return "".join(json.dumps(each) + "\n" for each in entries)


@pytest.fixture
def recorded(workspace):
    workspace.write("src/pay.py", AFTER)
    done = workspace.cli("record", feed=feed(entry(id="one", agent="Roo Code", edits=[EDIT])))
    assert (done.stdout, done.stderr) == ("one\n", "")
    return workspace


def refusal(done):
    assert done.returncode == 1
    (message,) = done.stderr.splitlines()
    return message


def test_blame_as_json(recorded):
    report = json.loads(recorded.cli("blame", "--json", "src/pay.py").stdout)
    assert report["path"] == "src/pay.py"
    assert report["lines"] == [
        {"line": 1, "activity": None, "match": None, "evidence": None},
        {"line": 2, "activity": "one", "match": "exact", "evidence": "observed"},
    ]
    assert report["activities"]["one"]["intention"] == "because: Raise the timeout"


def test_why_tells_the_reason_first(recorded):
    assert recorded.cli("why", "src/pay.py:2").stdout.splitlines()[1:5] == [
        "Why: because: Raise the timeout",
        "Raise the timeout · Roo Code · just now",
        "- TIMEOUT = 5",
        "+ TIMEOUT = 30",
    ]
    assert recorded.cli("why", "src/pay.py:1").stdout == "No reason is recorded for src/pay.py:1.\n"
    assert "Lines: 2" in recorded.cli("why", "src/pay.py").stdout


def test_a_file_has_one_name_from_anywhere(recorded, tmp_path):
    source = recorded.root / "src"
    for done in (
        recorded.cli("why", "--json", "pay.py:2", cwd=source),
        recorded.cli("why", "--json", f"{source / 'pay.py'}:2"),
        recorded.cli("why", "--json", "src\\pay.py:2:7"),
        recorded.cli("why", "--json", "src/pay.py:2:"),
        recorded.cli("why", "--json", "--root", source, "src/pay.py:2", cwd=tmp_path),
        recorded.cli("--root", recorded.root, "why", "--json", "src/pay.py:2", cwd=tmp_path),
    ):
        story = json.loads(done.stdout)
        assert (story["path"], story["activity"]["id"]) == ("src/pay.py", "one")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("why gone.py:1", "no such file: gone.py"),
        ("blame gone.py", "no such file: gone.py"),
        ("blame src", "src is a folder"),
        ("why src/pay.py:3", "line 3 is past the end (src/pay.py has 2 lines)"),
        ("why src/pay.py:0", "lines count from 1"),
        ("why ../other.py:1", "outside the project"),
        ("why --root nowhere a.py", "does not exist"),
    ],
)
def test_a_bad_question_names_its_cause(recorded, arguments, cause):
    assert cause in refusal(recorded.cli(*arguments.split()))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"type": ', "not valid JSON"),
        ("[]", "must be a JSON object"),
        (json.dumps(entry(intention="")), "missing or empty: intention"),
        (json.dumps(entry(type="edit")), "'edit' is not one of"),
        (json.dumps(entry(parentID="x")), "did you mean parentId?"),
        (json.dumps(entry(timestamp="yesterday")), "yesterday"),
        (json.dumps(entry(edits=[{"path": "a.py", "after": ""}])), "needs before and after"),
        (json.dumps(entry(edits=[EDIT | {"path": "../a.py"}])), "outside the project"),
        (json.dumps(entry(edits=[{"path": "a.py", "patch": "+x"}])), "has no hunk"),
    ],
)
def test_record_keeps_the_good_lines_around_a_bad_one(workspace, line, cause):
    done = workspace.cli("record", feed=feed(entry(id="a")) + line + "\n" + feed(entry(id="b")))
    message = refusal(done)
    assert "line 2" in message
    assert cause in message
    assert done.stdout.split() == ["a", "b"]
    assert workspace.project.search().total == 2


def test_input_as_an_editor_saves_it(workspace):
    lines = [json.dumps(entry("決済", id=key), ensure_ascii=False) for key in "ab"]
    done = workspace.cli("record", feed="\ufeff" + "\r\n\r\n".join(lines))
    assert (done.returncode, done.stdout.split()) == (0, ["a", "b"])
    assert workspace.project.get("a").summary == "決済"
    assert "not UTF-8" in workspace.cli("record", feed=lines[0].encode("utf-16")).stderr


def test_a_field_that_redaction_takes_over_the_limit_is_refused(workspace):
    context = 'password="a" ' * 4000 + "x" * 940_000
    assert "over the limit" in refusal(workspace.cli("record", feed=feed(entry(context=context))))


def test_recording_twice_is_harmless(recorded):
    assert recorded.cli("record", feed=feed(entry("Other", id="one"))).stdout == "one\n"
    assert [found.summary for found in recorded.project.search().activities] == [
        "Raise the timeout"
    ]


def test_recorded_text_does_nothing_in_a_terminal(workspace):
    workspace.agent("[red]x \x1b]0;title\x07", {"a.py": "x = '\x1b[2J'\n"})
    for arguments in (["blame", "a.py"], ["why", "a.py:1"], ["why", "a.py"]):
        printed = workspace.cli(*arguments).stdout
        assert "[red]x" in printed
        assert "\x1b" not in printed


def test_json_is_one_line_that_does_nothing_in_a_terminal(workspace):
    summary = "決済 \x9b2J \x85 \u2028 \u202e \\\x7f"
    workspace.agent(summary, {})
    [line] = workspace.cli("search", "--json").stdout.splitlines()
    assert line.isprintable()
    assert "決済" in line
    assert json.loads(line)["logs"][0]["summary"] == summary


def test_a_long_line_is_shown_where_it_changed(workspace):
    paragraph = "The client keeps a connection open. " * 7 + "It gives up after {} seconds.\n"
    workspace.write("notes.md", paragraph.format(5))
    workspace.agent("Correct it", {"notes.md": paragraph.format(30)})
    lead = "…open. The client keeps a connection open. It gives up after "
    assert workspace.cli("why", "notes.md:1").stdout.splitlines()[3:5] == [
        f"- {lead}5 seconds.",
        f"+ {lead}30 seconds.",
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="its arguments are not bytes")
@pytest.mark.parametrize("command", ["blame", "why", "show", "search --agent", "search --file"])
def test_an_argument_that_is_not_utf_8_is_refused_in_words(recorded, command):
    assert "not UTF-8" in refusal(recorded.cli(*command.split(), "caf\udce9.py"))


def test_asking_creates_nothing(workspace):
    workspace.write("a.py", "x = 1\n")
    assert workspace.cli("blame", "a.py").returncode == 0
    assert not (workspace.root / ".git" / "linewhy").exists()


@pytest.mark.parametrize(
    ("text", "cause"), [("x\n" * 100_000, "50,000 lines"), ("\0", "binary")], ids=["long", "binary"]
)
def test_a_file_that_is_not_followed_is_refused_in_words(workspace, text, cause):
    workspace.agent("Generate", {"big.txt": text})
    assert cause in refusal(workspace.cli("why", "big.txt:1"))
    assert "Generate" in workspace.cli("why", "big.txt").stdout


def test_eight_writers_at_once_on_a_new_store(workspace, tmp_path):
    writers = []
    for writer in range(8):
        edits = [
            [{"path": f"{writer}.py", "before": None, "after": f"x = {n}\n"}] for n in range(500)
        ]
        source = tmp_path / f"{writer}.jsonl"
        source.write_text(
            feed(*(entry(edits=edit * (n % 10 == 0)) for n, edit in enumerate(edits)))
        )
        with source.open() as file:
            command = [LINEWHY, "record", "--root", workspace.root]
            writers.append(subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE))
    ids = {key for writer in writers for key in writer.communicate()[0].split()}
    assert [writer.returncode for writer in writers] == [0] * 8
    assert len(ids) == workspace.project.search().total == 4000
