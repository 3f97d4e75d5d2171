"""Verifies Python functions inside the program that calls them, which is the host.

The engine has a thread and an event loop of its own. A tool runs where its caller is, and so do the reads that the
engine asks for while that caller waits.

    verifier     the public `Verifier`
    host         what its tools share: the config, the engine's thread, the current run
    background   the engine's thread, and how a caller waits for it
    looks        where a read runs when the engine asks for it
    functions    marked functions as tools, and their wrappers
    calls        one call, from its plan to its verdict
    adapters/    one for each agent framework
"""
