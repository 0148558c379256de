"""Each module here registers its scenes when it is imported."""
