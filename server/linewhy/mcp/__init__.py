"""The MCP server, with which agents log, search and resume."""
