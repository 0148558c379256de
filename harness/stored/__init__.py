"""The data folders of released versions, under tests/data: what they hold, and their maker."""
