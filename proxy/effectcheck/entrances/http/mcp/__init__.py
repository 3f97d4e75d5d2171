"""MCP over HTTP: Streamable HTTP with sessions and without, and the older HTTP+SSE."""
