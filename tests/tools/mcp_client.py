"""Searches, reads and proposes through the official MCP SDK, and prints the proposal."""

import asyncio
import json
import os
import sys
from typing import Any

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import TextContent


async def call(session: ClientSession, tool: str, **arguments: Any) -> Any:
    [block] = (await session.call_tool(tool, arguments)).content
    assert isinstance(block, TextContent)
    return json.loads(block.text)


async def main(renga: str) -> None:
    server = StdioServerParameters(command=renga, args=["mcp"], env=dict(os.environ))
    async with stdio_client(server) as (read, write), ClientSession(read, write) as session:
        await session.initialize()
        [hit] = (await call(session, "search", query="pdf"))["hits"]
        skill = await call(session, "read", ref=hit["ref"])
        edit = {"old_text": "Step 5 of pdf.", "new_text": "Run OCR first."}
        assert edit["old_text"] in skill["content"]
        proposal = await call(session, "propose", ref=hit["ref"], edits=[edit], revision=skill["revision"])
    print(json.dumps(proposal))


asyncio.run(main(sys.argv[1]))
