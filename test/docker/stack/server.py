"""An MCP server on the official Python SDK. Each start increments a counter in Redis."""

import os

import redis
from mcp.server.fastmcp import FastMCP
from mcp.server.transport_security import TransportSecuritySettings

store = redis.from_url(os.environ["REDIS_URL"])
print("start count:", store.incr("start_count"), "key:", os.environ["API_KEY"], flush=True)

server = FastMCP(
    "orders",
    host="0.0.0.0",
    transport_security=TransportSecuritySettings(
        allowed_hosts=["mcp.example.com", "localhost:*", "127.0.0.1:*"],
        allowed_origins=["http://localhost:*", "http://127.0.0.1:*"],
    ),
)


@server.tool()
def get_order_status(order_id: str) -> str:
    """Returns the status of the order that has the given id."""
    return (store.get(f"order:{order_id}") or b"unknown").decode()


server.run("streamable-http")
