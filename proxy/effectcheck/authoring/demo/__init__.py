"""`effectcheck demo`: the real proxy over a small server with real faults."""
