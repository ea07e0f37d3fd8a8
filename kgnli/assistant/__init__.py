"""Tools with which a language model asks a KG, and their MCP server."""
