"""Bytes to a `Call`, and a `Verdict` back to bytes. A wire knows no observer."""
