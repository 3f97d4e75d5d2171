"""The gRPC entrance. Messages are relayed as bytes, and are decoded only for a call that may need a verdict.

server    listens, and picks a handler for each call
upstream  sends a call on, once
calls     one call, and what the engine is told of it
streams   a call that has, or may have, a stream on either side
mcp       model_context_protocol.Mcp, handed to the MCP session
"""
