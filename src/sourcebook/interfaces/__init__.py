"""The command line, the HTTP API and the MCP server. They translate to the core, and decide nothing."""
