"""Coding agents' hooks: their payloads to calls, and verdicts to their answers."""
