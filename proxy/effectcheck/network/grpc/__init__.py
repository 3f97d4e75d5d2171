"""Calls any gRPC service, with no generated code for it. The gRPC entrance, the observers and `suggest` share it."""
