"""Drafts rules from what a service says of itself. A write gets a rule only where its read is beyond doubt.

openapi/, grpc, mcp   one kind of description each, into a draft
kinds                 the order in which a method or a tool is tried against these:
  pairing             the read of one thing, with states and removals
  members, stores     the read of a list of values, or of all things of a kind
  parts, histories    the read of the whole that it is a part of, or of its events
  customs             the usual fields of an answer that has no schema
methods, addresses    what a name says, and how a write fills a read's arguments
shapes, fields        the form of a message, and which of its fields can be read back where
checks                the expectations of a rule
draft, quoting        the config as text, in which nothing that a service said becomes YAML or CEL
"""
