"""The benchmark of connectors."""
