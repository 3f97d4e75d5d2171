"""The gRPC wire. Messages are relayed as bytes, and are decoded only for a call that may need a verdict.

server     listens, and picks a handler for each call
upstream   sends a call on, once
passage    one call, as the controller sees it
streams    a call that has, or may have, a stream on either side
ending     how a call ended, and the verdict in it
describer  the verdict's type, for clients that ask by reflection
mcp        model_context_protocol.Mcp, handed to the MCP session
"""
