"""Drafts rules from what a service says of itself. A write gets a rule only where its read is beyond doubt.

openapi/, grpc, mcp   one kind of description each, into a draft
kinds                 chooses between these two for a gRPC method or an MCP tool:
  pairing             the read of one thing
  listings            the read of all things of a kind
states                rules for a write that is named after a state, in every protocol
methods, addresses    what a name says, and how a write fills a read's arguments
shapes, fields        the form of a message, and which of its fields can be read back where
checks                the expectations of a rule
draft                 the config as text, in which nothing that a service said becomes YAML or CEL
"""
