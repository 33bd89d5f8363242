"""Recording every run in a block, without passing a handler to each."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from linewhy.core.project import PathLike
from linewhy_integrations.langchain.handler import LinewhyCallbackHandler
from linewhy_integrations.langchain.tool_kinds import ToolKind

_current: ContextVar[LinewhyCallbackHandler | None] = ContextVar("linewhy", default=None)


@contextmanager
def recording(
    root: PathLike | None = None, *, tools: Mapping[str, ToolKind] | None = None
) -> Iterator[LinewhyCallbackHandler]:
    """Record every LangChain run that starts inside the block. The arguments are the handler's."""
    _register()
    handler = LinewhyCallbackHandler(root, tools=tools)
    token = _current.set(handler)
    try:
        yield handler
    finally:
        _current.reset(token)


@cache
def _register() -> None:
    # This import takes most of a second, which users of the plain handler are spared.
    from langchain_core.tracers.context import register_configure_hook

    # Naming the class keeps LangChain from adding this handler to a run that already has one.
    register_configure_hook(_current, inheritable=True, handle_class=LinewhyCallbackHandler)
