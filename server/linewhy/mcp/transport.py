"""Standard input and output, as the SDK has them but for two ways in which it loses a call."""

import contextlib
import io
import re
import sys
from collections.abc import AsyncIterator

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

Incoming = SessionMessage | Exception

# An escaped backslash or a whole surrogate pair, in the group; or else half of a pair.
_ESCAPE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


class _Requests(io.TextIOWrapper):
    """A client that cuts text short may send half an emoji, for which the SDK refuses the call."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return _ESCAPE.sub(lambda found: found[1] or r"\ufffd", super().readline(size))


@contextlib.asynccontextmanager
async def stdio_streams() -> AsyncIterator[
    tuple[ObjectReceiveStream[Incoming], ObjectSendStream[SessionMessage]]
]:
    """The input ends only once every request has its answer, since the SDK cancels the rest."""
    to_server, requests = anyio.create_memory_object_stream[Incoming]()
    answers, from_server = anyio.create_memory_object_stream[SessionMessage]()
    unanswered: set[str] = set()
    answered = anyio.Condition()
    lines = _Requests(sys.stdin.buffer, encoding="utf-8", errors="replace")

    async with stdio_server(anyio.wrap_file(lines)) as (incoming, outgoing):

        async def pass_requests() -> None:
            async with incoming, to_server:
                async for item in incoming:
                    match item.message if isinstance(item, SessionMessage) else None:
                        case types.JSONRPCRequest(id=key):
                            unanswered.add(str(key))
                        case types.JSONRPCNotification(
                            method="notifications/cancelled", params={"requestId": cancelled}
                        ):
                            unanswered.discard(str(cancelled))
                    await to_server.send(item)
                async with answered:
                    await answered.wait_for(lambda: not unanswered)

        async def pass_answers() -> None:
            async with from_server, outgoing:
                async for item in from_server:
                    await outgoing.send(item)
                    if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                        async with answered:
                            unanswered.discard(str(item.message.id))
                            answered.notify()

        async with anyio.create_task_group() as tasks, answers:
            tasks.start_soon(pass_requests)
            tasks.start_soon(pass_answers)
            yield requests, answers
