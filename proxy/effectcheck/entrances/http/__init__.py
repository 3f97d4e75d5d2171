"""One listener for any HTTP API and for MCP over HTTP. `server` tells them apart, request by request."""
