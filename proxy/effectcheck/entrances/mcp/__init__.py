"""MCP, in every revision. `session` holds all that the transports share."""
