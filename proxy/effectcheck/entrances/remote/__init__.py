"""Serves stdio in front of a remote MCP server."""
