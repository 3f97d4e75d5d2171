"""Calls, receipts, observations, verdicts and the judge. Nothing here touches a socket, a file or a clock.

A struct with `gc=False` holds only plain data, so it is in no cycle, and the garbage collector need not visit it.
"""
