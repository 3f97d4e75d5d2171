"""HTTP requests, responses and server-sent events."""
