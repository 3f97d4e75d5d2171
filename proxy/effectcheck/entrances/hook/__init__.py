"""Coding agents' own tools, seen through their hooks. Each session has a resident process, with a `Verifier`."""
