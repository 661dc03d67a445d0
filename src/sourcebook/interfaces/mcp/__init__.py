"""The MCP server. It translates tool calls to the facade, and loads no store or model until one comes."""
