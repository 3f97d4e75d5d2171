"""gRPC's messages, metadata and statuses."""
