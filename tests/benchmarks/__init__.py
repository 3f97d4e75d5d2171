"""What the proxy costs, beside its peers: `python -m tests.benchmarks`. docs/performance.md has the method.

upstream    the tool server, on each wire
peers       the relays and proxies that we are compared with
floor       a relay that takes only the steps that no verified write can do without
callers     a client for each wire, which checks every reply
lanes       each way from a caller to the server
measure     the figures of one lane, and the table
compare     the rows that set one lane against another
hooks       the rows of a coding agent's hooks
watching    the rows of watched sources, and of a report
growth      the rows that set the same work against ten times as much
profiles    where the CPU goes, from the samples that `sampled` takes inside the proxy
"""
