"""Drives `pinfold mcp serve` with the official client, and prints what it saw as JSON."""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters, stdio_client


async def main():
    server = StdioServerParameters(command=sys.argv[1], args=["mcp", "serve"], env=dict(os.environ))
    progress = []

    async def note(_done, _total, message):
        progress.append(message)

    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()

        async def call(name, arguments):
            result = await session.call_tool(name, arguments, progress_callback=note)
            return {
                "error": result.is_error,
                "text": "\n".join(part.text for part in result.content),
            }

        async def prompt(name, arguments):
            result = await session.get_prompt(name, {"arguments": arguments})
            return result.messages[0].content.text

        seen = {
            "tools": sorted(tool.name for tool in (await session.list_tools()).tools),
            "inside": await call("word_count", {"path": "a.txt"}),
            "outside": await call("word_count", {"path": "../b.txt"}),
            "invalid": await call("word_count", {}),
            "report": await call("report", {}),
            "prompts": [found.name for found in (await session.list_prompts()).prompts],
            "skill": await prompt("skill:word-count", "shorten it"),
            "template": await prompt("review", "a.txt"),
        }
    print(json.dumps({**seen, "progress": progress}))


asyncio.run(main())
