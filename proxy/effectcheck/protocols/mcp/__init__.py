"""MCP's JSON-RPC messages, in every revision."""
