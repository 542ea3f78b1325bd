"""A help desk as an MCP server, on the official SDK. It logs each call that it receives and each ticket that it opens.

If the file `hold-TITLE` exists, the ticket is opened but the reply never comes, so a test can kill the caller then.
"""

import os
import sys
import time
from pathlib import Path

from mcp.server.mcpserver import MCPServer

folder = Path(sys.argv[1])
server = MCPServer("desk")


def append(name: str, line: str) -> None:
    with (folder / name).open("a", encoding="utf-8") as file:
        file.write(line + "\n")


@server.tool()
def hours() -> str:
    """When the desk is open."""
    return "nine to five, key: " + os.environ.get("IBID_LLM_WORKER_KEY", "none")


@server.tool()
def open_ticket(title: str, after: str = "", key: str = "") -> str:
    """Opens a ticket. A call with a key that was seen before opens none."""
    caller, keys = os.getppid(), folder / "keys"
    append("received", title)
    if not (key and keys.exists() and key in keys.read_text(encoding="utf-8").splitlines()):
        append("keys", key)
        append("tickets", f"{title} {after}".strip())
    hold = folder / f"hold-{title}"
    if hold.exists():
        hold.unlink()
        while os.getppid() == caller:
            time.sleep(0.05)
        os._exit(0)
    return f"T-{title}"


server.run()
