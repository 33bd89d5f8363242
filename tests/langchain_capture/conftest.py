import pytest

from tests.langchain_capture.agents import PAY, failures


@pytest.fixture
def shop(workspace):
    """A committed pay.py. The handler keeps its faults from the agent, so they are checked here."""
    workspace.write("pay.py", PAY)
    workspace.commit()
    yield workspace
    assert failures(workspace) == ""
