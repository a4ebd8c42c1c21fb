"""The MCP server: one set of tools for every harness, thin over the library."""
