"""Overload for nodes with a memory limit: requests whose answers are known, and the trial."""
