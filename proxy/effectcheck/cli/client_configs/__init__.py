"""Edits MCP clients' configs, so that their stdio servers run behind the proxy. No other byte of a file changes."""
