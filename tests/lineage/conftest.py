import pytest

pytest.register_assert_rewrite("tests.lineage.scene")

from tests.lineage.scene import Scene  # noqa: E402


@pytest.fixture
def scene(workspace):
    return Scene(workspace)
