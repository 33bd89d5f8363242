"""Noting a failure's traceback on its report, in whichever process ran the test."""

import traceback
from collections.abc import Generator, Iterator
from typing import Any

import pytest

# xdist sends a report's attributes to the controller, which alone opens the store.
ATTRIBUTE = "linewhy_frames"
_MOST_FRAMES = 100
_LIBRARIES = ("site-packages", "dist-packages")


class FrameNoter:
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if call.excinfo is not None and report.failed:
            _note(report, call.excinfo.value)
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self,
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        call = getattr(report, "call", None)
        if report.failed and call is not None and call.excinfo is not None:
            _note(report, call.excinfo.value)
        return report


def frames_of(report: object) -> list[tuple[str, int]]:
    """Files and lines outside installed libraries, the innermost first."""
    return [(path, line) for path, line in getattr(report, ATTRIBUTE, ())]


def _note(report: Any, error: BaseException) -> None:
    places = dict.fromkeys(_places(error, set()))
    own = [list(place) for place in places if not any(name in place[0] for name in _LIBRARIES)]
    setattr(report, ATTRIBUTE, own[:_MOST_FRAMES])


def _places(error: BaseException, seen: set[int]) -> Iterator[tuple[str, int]]:
    if id(error) in seen or len(seen) > 20:
        return
    seen.add(id(error))
    if isinstance(error, SyntaxError) and isinstance(error.filename, str) and error.lineno:
        yield error.filename, error.lineno
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if line and not frame.f_code.co_filename.startswith("<"):
            yield frame.f_code.co_filename, line
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for inner in (cause, *members):
        if inner is not None:
            yield from _places(inner, seen)
