"""What a script passes to `Project`, which no type checker has seen."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from linewhy import Activity, Edit, LinewhyError
from tests.workspace import entry

LINE = "TIMEOUT_SECONDS = 30\n"


def test_a_path_object_names_a_file_as_a_string_does(workspace, project):
    edit = Edit(workspace.root / "b.py", "", LINE, old_path=Path("a.py"))
    as_json = {"path": Path("c.py"), "before": None, "after": "RETRIES = 3\n"}
    ids = project.record_all(
        [
            Activity(summary="Object", files=(workspace.root / "notes.md",), edits=[edit]),
            entry("Mapping", files=[Path("notes.md")], edits=(as_json,)),
        ]
    )
    assert [project.get(key).files for key in ids] == [
        ["notes.md", "b.py", "a.py"],
        ["notes.md", "c.py"],
    ]
    assert workspace.owners("b.py", LINE) == ["Object"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"files": "a.py"}, "files must be a list of strings"),
        ({"intention": ["why"]}, "intention must be a string"),
        ({"id": 5}, "id must be a string"),
        ({"timestamp": datetime(2026, 4, 10, tzinfo=UTC)}, "timestamp must be a string"),
        ({"edits": Edit("a.py", None, LINE)}, "edits must be a list of Edit"),
        ({"edits": [{"path": "a.py"}]}, "edits must be a list of Edit"),
        ({"edits": [Edit("a.py", None, b"x")]}, "after must be a string"),
    ],
)
def test_a_value_of_the_wrong_type_is_refused_in_words(project, fields, cause):
    with pytest.raises(LinewhyError, match=cause):
        project.record(Activity(summary="Raise the timeout", **fields))
    assert project.search().total == 0


def test_a_forgotten_id_does_not_lead_to_a_longer_one(workspace, project):
    project.record_all([entry(id="step-1"), entry(id="step-10")])
    assert workspace.cli("forget", "step-1").returncode == 0
    with pytest.raises(LinewhyError, match="no activity has the id 'step-1'"):
        project.get("step-1")
    assert project.get("step").id == "step-10"
