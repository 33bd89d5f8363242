import pytest

from tests.lsp.session import Session


@pytest.fixture
async def connect(workspace):
    """Starts servers, on the workspace unless other folders are given, and stops them."""
    sessions = []

    async def start(folders=None, **how):
        sessions.append(Session())
        await sessions[-1].start([workspace.root] if folders is None else folders, **how)
        return sessions[-1]

    yield start
    for session in sessions:
        await session.stop()


@pytest.fixture
async def neovim(connect):
    return await connect()


@pytest.fixture
async def vscode(connect):
    return await connect(capabilities="visual-studio-code", options={"clientCommands": True})
