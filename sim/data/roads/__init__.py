"""Road networks, read or generated, for the `network` world and for logs of routes."""
