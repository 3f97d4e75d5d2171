"""The postcondition of a write that no rule covers: what was sent is now there, and nothing else is lost.

Each module compares one call with one look before and after, and gives a `Comparison`. None knows a tool or a server.
"""
