"""MCP over the standard streams of a server that the proxy starts."""
