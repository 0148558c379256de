"""The soak test: rounds of mixed load and faults, with a watch on what the nodes hold."""
