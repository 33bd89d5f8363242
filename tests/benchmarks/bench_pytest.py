"""What the pytest plugin costs for each passing test.

The difference between two whole runs drowns in noise, so pytest runs 10,000 passing tests, and
then makes the two hook calls that the plugin takes part in, with and without the plugin in turn.
The work at the end of the run is timed as well, and shared out among the tests.
"""

import json
import os
import subprocess
import sys
from statistics import median

from tests.benchmarks.measure import report
from tests.workspace import Workspace

TESTS = 10_000
CONFTEST = """
import json
import time

import pytest

figures = {}
phases = []


def pytest_runtest_makereport(item, call):
    if len(phases) < 300:
        phases.append((item, call))


def replay(hook):
    started = time.perf_counter()
    for item, call in phases:
        report = hook.pytest_runtest_makereport(item=item, call=call)
        hook.pytest_runtest_logreport(report=report)
    return (time.perf_counter() - started) / (len(phases) / 3)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_sessionfinish(session):
    started = time.perf_counter()
    yield
    figures["end"] = time.perf_counter() - started
    manager, figures["hooks"] = session.config.pluginmanager, []
    manager.unregister(name="terminalreporter")
    for _ in range(40):
        with_plugin = replay(session.config.hook)
        names = "linewhy-frames", "linewhy-recorder"
        ours = {name: manager.unregister(name=name) for name in names}
        figures["hooks"].append(with_plugin - replay(session.config.hook))
        for name, plugin in ours.items():
            manager.register(plugin, name)
    with open("figures.json", "w") as file:
        json.dump(figures, file)
"""


def run(folder):
    workspace = Workspace.create(folder / "suite")
    workspace.write("conftest.py", CONFTEST)
    for module in range(TESTS // 100):
        tests = (f"def test_the_order_total_in_case_{n}():\n    pass\n" for n in range(100))
        workspace.write(f"tests/test_part_{module}.py", "".join(tests))
    command = [sys.executable, "-m", "pytest", "-q", "-p", "linewhy", "--linewhy"]
    settings = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    # The second run is the usual case: it has the first one's results to compare with.
    for _ in range(2):
        subprocess.run(command, cwd=workspace.root, env=settings, check=True, capture_output=True)
    recorded = workspace.project.search(type="test_run").activities
    assert [entry.details["counts"]["passed"] for entry in recorded] == [TESTS, TESTS]
    figures = json.loads(workspace.read("figures.json"))
    hooks, end = 1e6 * median(figures["hooks"]), 1e6 * figures["end"] / TESTS
    report("hooks around a passing test", hooks, "µs")
    report(f"the end of a run of {TESTS:,} tests, for each test", end, "µs")
    report("both, for each passing test", hooks + end, "µs", 30)
