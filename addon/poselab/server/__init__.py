"""The Lab as a Model Context Protocol server. It needs the `mcp` extra."""
