"""The fault test: load on a cluster while its parts fail, and a check of what was recorded."""
