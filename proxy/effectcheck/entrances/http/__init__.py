"""One listener for any HTTP API and for MCP over HTTP. `routing` tells them apart, request by request."""
