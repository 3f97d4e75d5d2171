"""Measures verdicts on real servers that no rule covers: `python -m tests.inference.trial --help`.

    agent ─ effectcheck proxy ─ relay ─ server

tasks      what an agent does on each server, with model-made labels. The files are in tasks/
servers    installs and starts a task's server
wires      how a call reaches a server, directly or through the proxy and the relay. grpc_wire is one more
relay      applies a fault to a write, and sees every request that the proxy makes
play       plays each write honestly, and again under each fault, on a thing of its own each time
confirm    checks the labels and the faults against the server itself, with no proxy
table      counts the verdicts
trial      one task from start to end
"""
