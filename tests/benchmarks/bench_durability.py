"""Eight writers, killed 200 times at random moments."""

from tests.benchmarks.measure import report
from tests.sharing.kills import kill_writers
from tests.workspace import Workspace


def run(folder):
    workspace = Workspace.create(folder / "shop")
    acknowledged, lost, problems = kill_writers(workspace.root, writers=8, kills=200, seed=1)
    report("activities acknowledged across 200 kills of 8 writers", acknowledged, "")
    report("acknowledged activities lost", len(lost), "", at_most=0)
    report("problems found by the integrity check", len(problems), "", at_most=0)
