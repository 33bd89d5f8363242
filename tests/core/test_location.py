"""Finding the project and its store."""

import subprocess

import pytest

from linewhy import LinewhyError, Project
from tests.workspace import entry


def test_a_subfolder_belongs_to_the_repository(workspace):
    workspace.write("packages/api/a.py", "")
    with Project(workspace.root / "packages" / "api") as project:
        project.record(entry())
        assert project.root == workspace.root
    assert workspace.project.search().total == 1
    workspace.git("clean", "-fdx")
    assert workspace.project.search().total == 1


def test_a_store_outside_git_ignores_itself_and_outlives_git_init(tmp_path):
    with Project(tmp_path) as project:
        project.record(entry())
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "sub").mkdir()
    with Project(tmp_path / "sub") as project:
        assert project.search().total == 1
    assert subprocess.check_output(["git", "-C", tmp_path, "status", "--short"]) == b""


def test_the_home_folder_is_no_project_by_accident(home, monkeypatch):
    subprocess.run(["git", "init", "-q", home], check=True)
    (home / "notes").mkdir()
    assert Project(home / "notes").root == (home / "notes").resolve()
    monkeypatch.chdir(home)
    with pytest.raises(LinewhyError, match="is not a project"):
        Project()


def test_an_open_project_sees_a_store_that_appears_later(workspace):
    assert workspace.project.search().total == 0
    workspace.cli("run", "-m", "Ask", "--", "git", "--version")
    assert workspace.project.search().total == 1
