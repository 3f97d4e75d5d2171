"""Reads documents into plain data.

A reader raises `Malformed` for what is surely no such document, and `Unreadable` or `OverLimit` where it cannot tell
what the document says. The agent may read the cause, so it holds none of the file's content.
"""
