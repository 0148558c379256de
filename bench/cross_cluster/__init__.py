"""The benchmark of searches across clusters."""
