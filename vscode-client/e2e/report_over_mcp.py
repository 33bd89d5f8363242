"""Plays an MCP agent in the demo's project: it changes a line, then calls `log_activity`."""

import asyncio
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import Implementation


async def main() -> None:
    server = StdioServerParameters(command=sys.executable, args=["-m", "linewhy", "mcp"])
    async with Client(server, client_info=Implementation(name="Roo Code", version="1")) as client:
        await client.call_tool("why", {"file": "pay.py"})
        file = Path("pay.py")
        file.write_text(file.read_text().replace("RETRIES = 2", "RETRIES = 0"))
        entry = {
            "type": "code_generation",
            "summary": "Stop retrying charges",
            "intention": "A retry after a timeout can charge the card twice.",
            "context": "The gateway has no idempotency keys.",
            "details": {"file_path": "pay.py"},
        }
        result = await client.call_tool("log_activity", entry)
        assert not result.is_error, result


asyncio.run(main())
